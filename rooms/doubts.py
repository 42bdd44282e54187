"""Finds the accepting reviews that count for less: by a model that failed the reviewer check, or the author's own."""

from collections.abc import Iterator

from rooms.protocol.steps import Conclusion, Verdict
from rooms.protocol.transcript import Doubt, Message, Phase
from rooms.record import Record
from rooms.scores import scores


def doubts_about(conclusion: Conclusion, record: Record) -> Iterator[Doubt]:
    if conclusion.verdict not in (Verdict.AGREED, Verdict.APPROVE):
        return
    models = {each.model for each in record.transcript.messages if each.model}
    failed = {each.model for each in scores(models) if each.is_whole and not each.passed}

    def model_name_of(message: Message) -> str:
        """Names the author's model without its provider, or its CLI. Empty for a person or an unknown agent."""
        name = message.model.partition(":")[2].rpartition("/")[2]
        return name.casefold() or record.seats[message.seat].cli

    # A change under review was written by none of the seats.
    author = model_name_of(answer) if (answer := conclusion.answer) and answer.phase is Phase.ANSWER else ""
    for review in record.transcript.last_words(Phase.REVIEW):
        if review.review.accepts and not review.small_model:  # that has a stronger warning of its own
            if review.model in failed:
                yield Doubt(review.seat, "failed_the_check")
            if author and model_name_of(review) == author:
                yield Doubt(review.seat, "same_model")

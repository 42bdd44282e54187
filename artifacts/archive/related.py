"""Finds the earlier decisions that bear on a question. Unlike a search, it needs only some of the words."""

from django.db.models import Q, QuerySet

from artifacts.access import decisions_of
from artifacts.archive.search import MOST_RANKED, MOST_TERMS, Hit, entries_within, hits
from artifacts.archive.terms import terms_in
from artifacts.models import Decision, Entry
from rooms.models import Room

MOST_RELATED = 3
# What most questions have, whatever they are about.
_COMMON = set(
    terms_in(
        "a about after all also an and any are as at be before best better between but by can choose could decide did "
        "do does for from get go good has have how i if in instead into is it its keep make many more move much must "
        "need new next no not now of on one or our out over right s shall should so still switch team than that the "
        "their them then there these they this to up us use want was way we were what when where which who why will "
        "with would yes you your "
        "das dem den der die ein eine für ist mit nicht oder sollen sollten und von was welche wie wir zu "
        "de des du est et faut il la le les nous ou pour que quel un une "
        "con cómo debemos el es las los o para por qué una y "
        "в и или как ли мы на не с что"
    )
)


def related_decisions(topic: str, rooms: QuerySet[Room], *, but: Q | None = None) -> list[Decision]:
    """Returns those of `holding_decisions` that share two telling words with the topic, or one of very few."""
    asked = list(dict.fromkeys(_telling(topic)))[:MOST_TERMS]
    if not asked:
        return []
    any_word = Q(*(Q(terms__contains=term) for term in asked), _connector=Q.OR)
    entries = entries_within(rooms).filter(any_word, decision__isnull=False).exclude(but or Q())
    shares = {}
    for session, theirs, terms in entries.order_by("-decision").values_list("session", "session__topic", "terms")[
        :MOST_RANKED
    ]:
        own = set(_telling(theirs))
        in_topic, anywhere = len(own.intersection(asked)), len(set(terms.split()).intersection(asked))
        if anywhere >= 2 or (anywhere and len(asked) <= 3) or (in_topic and len(own) <= 3):
            shares[session] = in_topic + anywhere
    best = sorted(shares, key=shares.__getitem__, reverse=True)[: 3 * MOST_RELATED]
    decisions = decisions_of(best, rooms)
    found = [decisions[each] for each in best if each in decisions]
    return sorted(found, key=lambda each: bool(each.superseded_by))[:MOST_RELATED]


def related_hits(query: str, rooms: QuerySet[Room]) -> list[Hit]:
    """Returns the related decisions as a search's hits."""
    sessions = [each.session_id for each in related_decisions(query, rooms)]
    entries = dict(Entry.objects.filter(kind=Entry.Kind.DECISION, session__in=sessions).values_list("session", "pk"))
    return hits([entries[each] for each in sessions if each in entries], query, rooms)


def _telling(text: str) -> list[str]:
    return [term for term in terms_in(text, asked=True) if term not in _COMMON]

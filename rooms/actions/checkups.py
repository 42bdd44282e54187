"""Runs `provider check` for the command and the page: chooses the model to try, and charges the member."""

from asgiref.sync import async_to_sync

from meetingroom.accounts.models import User
from personas import directory
from personas.models import LOCAL
from personas.providers.checkup import Checkup, check_up, remedy_for
from personas.providers.errors import ProviderError
from personas.providers.trial import try_provider
from rooms.actions.spending import add_to_the_month
from rooms.planning.panel import current_panel


def check_provider(name: str, model: str, *, by: User | None) -> Checkup:
    """Checks a provider with real calls to one of its models. Use it outside any transaction.

    The default model is the one that the team's seats get from the provider, or else its cheapest.
    """
    if ":" in name and not model:
        name, _, model = name.partition(":")
    usual = [directory.default_model(), *current_panel(), *[directory.BUILT_IN] * (name == LOCAL)]
    model = (model or next((ref for ref in usual if ref.startswith(f"{name}:")), "")).removeprefix(f"{name}:")
    checkup = Checkup(directory.check_model(f"{name}:{model}", user=by) if model else name)
    try:
        if not model:
            checkup.model = f"{name}:{async_to_sync(try_provider)(directory.endpoint_named(name))}"
        async_to_sync(_check)(checkup, directory.find_model(checkup.model))
    except ProviderError as error:
        checkup.cannot_begin(error.message, remedy_for(error))
    finally:
        for usage in checkup.calls:
            add_to_the_month(by.pk if by else None, checkup.model, usage)
    return checkup


async def _check(checkup: Checkup, model: directory.Model) -> None:
    await check_up(checkup, *await model.reach(lambda *_: None))

"""The route that lists scenarios."""

from ninja import Query, Router

from meetingroom.accounts.auth import UserRequest
from meetingroom.lib.paging import Page, Paging, page_of
from rooms.planning.scenario_files import parse_scenario, scenario_out
from rooms.planning.scenarios import offered_scenarios
from rooms.types.replies import ScenarioOut

router = Router(tags=["Registries"])


@router.get("", response=Page[ScenarioOut])
def list_scenarios(request: UserRequest, paging: Query[Paging]) -> Page[ScenarioOut]:
    offered = offered_scenarios(request.user)
    return page_of(request, offered, paging, lambda row: scenario_out(parse_scenario(row.slug, row.source)))

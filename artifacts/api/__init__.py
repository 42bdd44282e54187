"""The routes of what sessions leave."""

from ninja import Router

from artifacts.api import outcomes, tasks, wiki

router = Router(tags=["What sessions leave"])
for each in (outcomes, tasks, wiki):
    router.add_router("", each.router, tags=router.tags)

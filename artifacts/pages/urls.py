from django.urls import path

from artifacts.forges.starting import review_by_address
from artifacts.pages import archive, decisions, outcome, publishing, pull_requests, tasks, wiki
from artifacts.pages.slots import fill_slots
from rooms.signals import request_typed

fill_slots()
request_typed.connect(review_by_address)
urlpatterns = [
    path("search/", archive.search_page, name="search"),
    path("import/", archive.import_page, name="import"),
    path("decisions/", decisions.decision_list, name="decisions"),
    path("decisions/related/", decisions.related, name="related_decisions"),
    path("pull-requests/", pull_requests.pull_requests, name="pull_requests"),
    path("pull-requests/<int:pull_id>/review/", pull_requests.review, name="review_pull_request"),
    path("forges/<slug:name>/webhook", pull_requests.webhook, name="forge_webhook"),
    path("tasks/", tasks.task_list, name="tasks"),
    path("tasks/tasks.csv", tasks.tasks_as_csv, name="tasks_csv"),
    path("tasks/<int:task_id>/", tasks.task_page, name="task"),
    path("wiki/", wiki.page_list, name="wiki"),
    path("wiki/<int:page_id>/", wiki.wiki_page, name="wiki_page"),
    path("wiki/<int:page_id>/edit/", wiki.edit_page, name="edit_page"),
    path("wiki/<int:page_id>/adopt/", wiki.adopt_page, name="adopt_page"),
    path("wiki/<int:page_id>/move/", wiki.move_page, name="move_page"),
    path("wiki/<int:page_id>/delete/", wiki.delete_page, name="delete_page"),
    path("wiki/<int:page_id>/revisions/<int:revision_id>/purge/", wiki.purge_revision, name="purge_revision"),
    path("wiki/proposals/<int:artifact_id>/", wiki.proposal_page, name="proposal"),
    path("deliveries/<uuid:delivery_id>/again/", outcome.deliver_again, name="deliver_again"),
    path("sessions/<uuid:session_id>/outcome-details/", outcome.outcome_details, name="outcome_details"),
    path("sessions/<uuid:session_id>/decide/", decisions.make_decision, name="decide"),
    path("sessions/<uuid:session_id>/extract/", outcome.extract, name="extract"),
    path("sessions/<uuid:session_id>/deliver/", outcome.deliver, name="deliver"),
    path("sessions/<uuid:session_id>/theater/", publishing.theater, name="theater"),
    path("sessions/<uuid:session_id>/theater.html", publishing.download_theater, name="theater_file"),
    path("sessions/<uuid:session_id>/publish/", publishing.publish, name="publish"),
    path("sessions/<uuid:session_id>/unpublish/", publishing.unpublish, name="unpublish"),
    path("sessions/<uuid:session_id>/tasks/", tasks.add_task, name="add_task"),
    path("sessions/<uuid:session_id>/export.<str:form>", archive.export_session, name="export"),
    path("sessions/<uuid:session_id>/manifestos.md", archive.download_manifestos, name="manifestos"),
    path("sessions/<uuid:session_id>/review.sarif", archive.download_sarif, name="sarif"),
]

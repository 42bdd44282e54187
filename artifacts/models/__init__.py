"""The app's Django models."""

from artifacts.models.forges import Forge, PullRequest, Repository
from artifacts.models.index import Entry
from artifacts.models.jobs import Delivery, Erasure, Extraction, Job, Mail, Webhook
from artifacts.models.outcomes import Artifact, Decision, TaskEdit
from artifacts.models.wiki import Page, Revision

__all__ = [
    "Artifact",
    "Decision",
    "Delivery",
    "Entry",
    "Erasure",
    "Extraction",
    "Forge",
    "Job",
    "Mail",
    "Page",
    "PullRequest",
    "Repository",
    "Revision",
    "TaskEdit",
    "Webhook",
]

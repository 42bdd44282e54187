"""The models of forges, of the repositories that an admin has opened, and of their pull requests."""

from django.core.validators import RegexValidator
from django.db import models

from artifacts.models.jobs import Job
from meetingroom.accounts.models import User
from meetingroom.lib.secrets import EncryptedField
from rooms.models import Room, Session

_HOME_PAGE = RegexValidator(r"^https?://[^\s/@?#]+(/[^\s?#]*)?\Z", "Give its home page, such as https://github.com")
_PATH = RegexValidator(r"^\w[\w.+-]*(/\.?[\w-][\w.+-]*)+\Z", "Write it as owner/name.")


class Forge(models.Model):
    class Kind(models.TextChoices):
        GITHUB = "github", "GitHub"
        GITLAB = "gitlab", "GitLab"
        GITEA = "gitea", "Gitea or Forgejo"

    name = models.SlugField(unique=True, help_text="It is part of its webhook's address.")
    kind = models.CharField(max_length=10, choices=Kind)
    base_url = models.CharField("home page", max_length=500, validators=[_HOME_PAGE])
    token_variable = models.CharField(max_length=100, blank=True, editable=False)  # if it is set, it outranks the copy
    encrypted_token = EncryptedField(editable=False, blank=True)
    encrypted_secret = EncryptedField(editable=False, blank=True)  # of its webhook

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Repository(models.Model):
    """An admin's word that these members may read this repository through its forge's token."""

    forge = models.ForeignKey(Forge, models.CASCADE, related_name="repositories")
    name = models.CharField(max_length=300, validators=[_PATH], help_text="Such as acme/shop.")
    scenario = models.CharField(max_length=80, default="code-review")
    model = models.CharField(max_length=500, blank=True, help_text="For seats that name none. Or the team's default.")
    payer = models.ForeignKey(
        User, models.PROTECT, related_name="+", help_text="Pays for reviews, and owns their rooms."
    )
    readers = models.ManyToManyField(User, blank=True, related_name="+", help_text="They can read all of its code.")
    for_the_team = models.BooleanField(default=False, help_text="Everyone who can log in is a reader.")
    posts = models.BooleanField("post reviews", default=True)

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "repositories"
        constraints = [models.UniqueConstraint(fields=["forge", "name"], name="one_row_per_repository")]

    def __str__(self) -> str:
        return self.name


class PullRequest(Job):
    """One that a webhook has named. Its job looks at it, and does whatever is due."""

    class State(models.TextChoices):
        NEW = "new", "Being fetched"
        DRAFT = "draft", "Waits: a draft"
        STRANGER = "stranger", "Waits: its author cannot push"
        RUNNING = "running", "Being reviewed"
        REVIEWED = "reviewed"
        FAILED = "failed"
        CLOSED = "closed"

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="pull_requests")
    number = models.PositiveIntegerField()
    title = models.CharField(max_length=500, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.NEW)
    problem = models.TextField(blank=True)
    head = models.CharField(max_length=64, blank=True)  # as it was last seen
    asked_for = models.CharField(max_length=64, blank=True)  # the head that a member has allowed
    is_asked_for = models.BooleanField(default=False)  # and that review has not begun yet
    room = models.ForeignKey(Room, models.SET_NULL, null=True, related_name="+")
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="+")  # its latest review
    facts = models.JSONField(default=dict)  # what that is a review of
    began_after = models.TextField(blank=True)  # the report that the forge had then
    calls = models.PositiveIntegerField(default=0)  # to look at it, so that one during a look is not lost
    failures = models.PositiveSmallIntegerField(default=0)  # in a row
    changed_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "number"], name="one_row_per_pull_request")]

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"

import pytest


@pytest.mark.parametrize("where", ["team", "admin"])
def test_deactivating_a_member_says_what_it_ended(api, team, pages_of, where):
    api.start(), api.start()
    path, form = {
        "team": (f"/settings/team/{team['mel'].pk}/", {"do": "deactivate"}),
        "admin": ("/admin/accounts/user/", {"action": "deactivate", "_selected_action": team["mel"].pk}),
    }[where]

    page = pages_of("ada").post(path, form, follow=True).text

    assert "Deactivated mel, logged them out and revoked their API tokens. Stopped 2 unfinished sessions" in page
    assert "seat tokens of theirs were revoked" in page

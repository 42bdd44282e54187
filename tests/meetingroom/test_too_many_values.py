def test_a_body_with_too_many_values_is_refused_before_it_is_parsed(api):
    refused = api.call("POST", "/sessions", {"topic": "Why?", "seats": [[]] * 300_000})

    assert (refused.status_code, refused.json()["detail"]) == (413, "It has too many values: the limit is 500,000.")

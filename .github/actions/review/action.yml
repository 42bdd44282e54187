name: Meeting Room review
description: Several models review the pull request, and leave one review on it. It needs no checkout.
inputs:
  model:
    description: provider:model, for the seats that name none. Give the provider's key to the step in env.
    required: true
  arguments:
    description: Further options of `meetingroom review`, one word to a line.
    default: ""
  check:
    description: Whether the step fails unless the change is approved.
    default: "true"
  pull-request:
    description: Its number.
    default: ${{ github.event.pull_request.number || github.event.issue.number }}
  kind:
    description: github, or gitea on Gitea and Forgejo.
    default: github
  token:
    description: It must be able to read the repository, and to write to its pull requests and statuses.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Install Meeting Room
      shell: bash
      run: |
        source="$GITHUB_ACTION_PATH/../../.."
        python3 -m venv "$RUNNER_TEMP/meetingroom"
        "$RUNNER_TEMP/meetingroom/bin/pip" install --quiet --constraint "$source/constraints.txt" "$source"
    - name: Review
      shell: bash
      env:
        MEETINGROOM_HOME: ${{ runner.temp }}/meetingroom-home
        FORGE_TOKEN: ${{ inputs.token }}
        KIND: ${{ inputs.kind }}
        NUMBER: ${{ inputs.pull-request }}
        MODEL: ${{ inputs.model }}
        ARGUMENTS: ${{ inputs.arguments }}
        CHECK: ${{ inputs.check }}
      run: |
        PATH="$RUNNER_TEMP/meetingroom/bin:$PATH"
        options=(--post --model "$MODEL")
        if [ "$CHECK" = true ]; then options+=(--check); fi
        while IFS= read -r word; do
          if [ -n "$word" ]; then options+=("$word"); fi
        done <<<"$ARGUMENTS"
        if [ "$KIND" = github ]; then page=pull; else page=pulls; fi
        meetingroom forge add here --replace --kind "$KIND" --base-url "$GITHUB_SERVER_URL" --token-env FORGE_TOKEN
        meetingroom review "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/$page/$NUMBER" "${options[@]}" </dev/null

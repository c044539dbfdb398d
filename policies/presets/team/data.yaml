# A lead and five specialists. Agents with other names are left alone.
# The roles follow OpenCode TeamMode (Te-River/Opencode-TeamMode, Apache-2.0).
# Its tm_* tools are listed for teams that have them; tm_webfetch and tm_search
# get the same treatment as the hosts' own webfetch and websearch.
config:
  always_offered: [read, grep, glob]

  roles:
    team:
      lead: true
      permission:
        <<:
          - &nobody {list: deny, lsp: deny, skill: deny, tm_dispatch: deny}
          - &web_with_approval
            webfetch: {"*": ask}
            websearch: {"*": ask}
            tm_webfetch: {"*": ask}
            tm_search: {"*": ask}

    architect:
      permission:
        <<:
          - *nobody
          - &specialist {subagent: deny, question: deny, tm_join: deny}
          - &no_web {webfetch: deny, websearch: deny, tm_webfetch: deny, tm_search: deny}
        edit: deny
        shell: deny
        browser: deny

    implementer:
      permission:
        <<: [*nobody, *specialist, *no_web]
        browser: deny

    reviewer:
      permission:
        <<: [*nobody, *specialist, *no_web]
        edit: deny # which binds its shell too
        browser: deny
        # These change the repository or its dependencies, though they name no file.
        shell:
          "git add*": deny
          "git commit*": deny
          "git push*": deny
          "npm install*": deny
          "npm uninstall*": deny
          "npm update*": deny
          "pnpm add*": deny
          "pnpm remove*": deny
          "yarn add*": deny
          "yarn remove*": deny
          "go get*": deny
          "go mod tidy*": deny
          "cargo add*": deny
          "cargo update*": deny
          "uv add*": deny
          "poetry add*": deny

    tester:
      permission:
        <<: [*nobody, *specialist, *no_web]

    researcher:
      permission:
        <<: [*nobody, *specialist, *web_with_approval]
        edit: deny
        shell: deny

  notes:
    - id: board
      agents: [team]
      text: |-
        ## Team Blackboard
        The team's board is the folder {workspace}/.board. Put plans and long results
        there, one file a topic, and give specialists the path instead of the text.

    - id: handoff
      audience: main
      text: |-
        Give each subagent one deliverable and say how it will be checked. To let a
        subagent use the code graph, put [[graph]] in its brief. If the project has no
        index yet, build one before work that spans many files.

    - id: report
      audience: subagent
      text: |-
        Another agent reads your reply. Structure it under STATUS, CHANGES, FINDINGS,
        EVIDENCE and HANDOFF, and give a file and line for each finding.

    - id: graph
      opt_in: "[[graph]]"
      text: |-
        Where code graph tools are offered, ask them for callers, callees and impact
        before you search the text. Check that the index is current before you trust it.

  compaction:
    keep:
      - id: reply_format
        text: Keep any agreed reply format, such as the keys STATUS, CHANGES, FINDINGS, EVIDENCE and HANDOFF.
        signs: [handoff, reply format]
      - id: handles
        text: "Keep the handle of each offloaded payload exactly as given: nothing else can fetch it."
        signs: [handle, offload]
      - id: board
        text: Keep the paths of any board files.
        signs: [board]

# Every key is optional. Uncomment what you need; saved changes apply at once.
config:
  # Roles go by agent name. "*" applies to every session; without it, agents
  # that have no role are left alone.
  roles:
    "*": {}
    # reviewer:
    #   permission:
    #     edit: deny                  # never offered; covers write and patch too
    #     "mcp__github__*": deny      # keys may be globs
    #     shell: {"git push*": ask}   # offered, but gated by its arguments
    #   descendants: {edit: deny}     # binds all that it spawns

  # Tools that no matrix removes.
  # always_offered: [read, grep, glob]

  # Text for the system prompt. Narrow a note with agents, audience or opt_in.
  # notes:
  #   - {id: board, audience: main, text: "The board is in {workspace}/.board"}

  # Lines that must survive a summary, besides the built-in ones.
  # compaction:
  #   keep:
  #     - {id: tickets, text: "Name the ticket in every commit."}

  # When a subagent's brief counts as too big.
  # split: {brief_tokens: 4000, max_criteria: 3}

  # A limit that is left out does not limit.
  # limits: {depth: 3, running_children: 8, tree_total: 64}

# Every key is optional. Uncomment what you need; saved changes apply at once.
config:
  rules:
    # Asks before what cannot be undone: discarding uncommitted work, rewriting a remote,
    # deleting outside the workspace, destroying infrastructure, running a downloaded script.
    destructive_commands: {enabled: true}
    # Keeps tokens, private keys and passwords in a tool's output from the model.
    secrets: {enabled: true}

  # Roles go by agent name. "*" applies to every session; without it, agents
  # that have no role are left alone.
  roles:
    "*":
      permission:
        # These bind every tool, the shell too. An allow lifts only a wider pattern.
        read:
          .env: deny
          .env.*: deny
          prod*.env: deny
          secret*.env: deny
          .dev.vars: deny
          .env.*example*: allow
          .env.*sample*: allow
          .env.*template*: allow
          .env.d.ts: allow
          .env.schema: allow
          .env.dist: allow
          .env.defaults: allow
          .env/bin/: allow # a Python environment
          .env/lib/: allow
          id_rsa: deny
          id_ecdsa: deny
          id_ed25519: deny
          ~/.ssh/: deny
          ~/.ssh/*.pub: allow
          ~/.ssh/config: allow
          ~/.ssh/known_hosts: allow
          ~/.gnupg/: deny
          ~/.netrc: deny
          ~/.git-credentials: deny
          ~/.pgpass: deny
          ~/.npmrc: deny
          ~/.pypirc: deny
          ~/.cargo/credentials*: deny
          ~/.aws/credentials: deny
          ~/.aws/sso/cache/: deny
          ~/.azure/: deny
          ~/.config/gcloud/: deny
          ~/.config/gh/hosts.yml: deny
          ~/.docker/config.json: deny
          ~/.kube/config: deny
          ~/.terraform.d/credentials*: deny
          ~/.vault-token: deny
          ~/.claude/.credentials.json: deny
          ~/.codex/auth.json: deny
          ~/.local/share/opencode/auth.json: deny
    # reviewer:
    #   permission:
    #     edit: deny                  # never offered; covers write and patch too
    #     "mcp__github__*": deny      # keys may be globs
    #     shell: {"git push*": ask}   # offered, but gated by its arguments
    #   descendants: {edit: deny}     # binds all that it spawns

  # A shell may still use these without printing them: source .env, grep -q, sed -i.
  quiet_reads: [.env, .env.*, prod*.env, secret*.env, .dev.vars]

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
  # limits: {depth: 3, running_children: 8, tree_total: 64, tree_tokens: 50000000}

config:
  roles:
    "*":
      permission:
        shell: {"git push*": ask, "rm -rf *": deny}
        edit: {"*.env": deny, "vendor/*": deny}
        websearch: deny
    planner:
      descendants: {edit: deny}
  notes:
    - {id: lead, audience: main, text: "Only the lead reads this."}
    - {id: child, audience: subagent, text: "Only subagents read this."}
  compaction:
    keep:
      - {id: ticket, text: "Name ticket T-77 in every commit."}
  limits: {depth: 2, running_children: 2}

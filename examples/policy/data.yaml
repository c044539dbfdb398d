config:
  roles:
    lead:
      permission: {webfetch: deny, websearch: deny}
    worker:
      permission: {edit: deny, subagent: deny, read: {"*.env": deny}}
  notes:
    - {id: board, agents: [lead], text: "The board is in {workspace}/.board"}
  compaction:
    keep:
      - {id: tickets, text: "Name the ticket in every commit."}

# What the hosts' tools call their arguments. docs/actions.md explains the fields.
# "*" stands for every argument whose name looks like a path's, by guesses.paths below.
tools:
  bash shell:
    arguments: {command cmd: shell, workdir cwd: cd}
    windows_shell: codex opencode
  exec_command shell_command local_shell container.exec:
    arguments: {command cmd action.command: shell, workdir cwd action.working_directory: cd}
    windows_shell: codex opencode
  powershell: {arguments: {command: shell, workdir cwd: cd}, dialect: powershell}
  run_shell_command: {arguments: {command: shell, dir_path: cd}}
  write_stdin: {arguments: {chars: shell}, windows_shell: codex}
  write_bash: {arguments: {input: shell}}
  write_powershell: {arguments: {input: shell}, dialect: powershell}
  monitor: {arguments: {command: shell, url ws ws.url: fetch}}

  read view read_file read_many_files notebookread lsp view_image artifact senduserfile:
    arguments: {"*": read}
  edit multiedit write create notebookedit write_file replace str_replace insert:
    arguments: {"*": write}
  str_replace_editor str_replace_based_edit_tool:
    arguments: {"*": write}
    when: {command=view: {"*": read}}
  apply_patch patch:
    arguments: {patch patchText input command: patch, workdir cwd: cd, "*": write}
  grep rg grep_search search_file_content:
    arguments: {"*": read+tree, glob include include_pattern: filter}
    default: .
  glob ls list list_dir list_directory: {arguments: {"*": text}}
  readmcpresourcetool read_mcp_resource: {arguments: {uri: read+remote}}
  image_genimagegen imagegen workflow: {arguments: {"*": read}}

  webfetch web_fetch: {arguments: {url urls: fetch}}
  web.run webrun web_run:
    arguments: {open.ref_id open.url find.ref_id screenshot.ref_id: fetch+remote}

  # These name paths or commands that they do not use.
  reportfindings: {}
  exitplanmode exit_plan_mode enterworktree exitworktree todowrite update_plan slashcommand skill task agent spawn_agent: {}

# How to read a tool that has no row. Each is a regular expression for a name in snake case.
guesses:
  paths: (^|_)(paths?|files?|filepaths?|filenames?|file_names?)$|^destination$
  # These count only when the value has a slash in it, or is on the disk.
  maybe_paths: (^|_)(dirs?|directory|directories|folders?)$|^(source|src|dest|dst|notebook|target|from|to|output|out|location)$
  folders: ^(workdir|cwd|working_directory|working_dir)$
  commands: ^(command|cmd|command_line|shell_command)$
  patches: ^(patch|patch_text|input)$
  urls: (^|_)(urls?|uris?)$
  reads: (^|_)(read|get|view|list|ls|search|find|grep|glob|show|cat|open|load|stat|info|tree|describe|inspect|query|check|analy[sz]e|lint|diagnostics|hover|definition|references|symbols?|overview|outline|diff|log|status|blame|upload|attach|send)(_|$)
  writes: (^|_)(write|edit|create|update|delete|remove|move|rename|replace|insert|append|save|put|set|patch|apply|fix|format|download|copy)(_|$)
  fetches: (^|_)(fetch|navigate|browse|scrape|crawl|download|goto|open_url|http|request)(_|$)

# PowerShell's cmdlets and the builtins of cmd.exe. docs/actions.md explains the fields.
cmdlets:
  Set-Location:
    aliases: cd sl chdir
    is: builtin
    grammar: cd
    options:
    - &common -ea|-ErrorAction= -wa|-WarningAction= -ErrorVariable= -OutVariable= -ProgressAction= -Verbose
    - -LiteralPath|-Path=cd
  Push-Location: {aliases: pushd, is: builtin, grammar: pushd, options: [*common, -LiteralPath|-Path=cd]}
  Pop-Location: {aliases: popd, is: builtin, grammar: popd}
  Get-Location: {aliases: pwd gl, is: builtin, prints: cwd}
  Test-Path: {is: builtin test, options: [*common, -LiteralPath|-Path= -PathType=]}
  Join-Path: {is: builtin, options: -Path= -ChildPath=, prints: join}
  Resolve-Path Convert-Path: {is: builtin, options: [*common], prints: path}
  Split-Path: {is: builtin, options: -Parent -Leaf, prints: dirname, when: [{any: -Leaf, prints: basename}]}
  New-TemporaryFile: {prints: temp}
  Get-Command: {aliases: gcm, options: [*common], prints: program}
  Write-Output: {aliases: echo write, prints: words}
  Out-Null Out-Host Write-Host Write-Error Write-Warning Write-Verbose Set-StrictMode: {is: builtin}
  Out-String: {is: builtin, prints: input}
  Where-Object: {aliases: "where ?", is: builtin, prints: lines}
  Select-Object: {aliases: select, is: builtin, prints: lines}
  Sort-Object: {aliases: sort, is: builtin, prints: lines}
  ForEach-Object: {aliases: "foreach %", is: builtin, prints: unknown}
  Measure-Object: {aliases: measure, is: builtin, prints: unknown}
  Format-Table: {aliases: ft, is: builtin, prints: unknown}
  Format-List: {aliases: fl, is: builtin, prints: unknown}
  ConvertFrom-Json ConvertTo-Json Group-Object Get-Date Get-Member: {is: builtin, prints: unknown}
  Start-Sleep: {aliases: sleep}
  Get-Process: {aliases: ps gps}
  Stop-Process: {aliases: kill spps, options: [*common, -Name= -Id= -Force]}
  Get-Item: {aliases: gi, options: [*common, -LiteralPath|-Path=source -Force], each: source, prints: listing}
  Get-ChildItem:
    aliases: ls dir gci
    options: [*common, -LiteralPath|-Path=source -Filter=filter -Include=filter -Exclude= -Depth= -Recurse -Force -File -Directory -Name]
    first: source filter
    prints: listing
    when: [{any: -Recurse -Depth, add: tree}, {any: -Exclude -File -Directory, add: partial}]

  Get-Content:
    aliases: cat type gc
    options: [*common, -LiteralPath|-Path=read -First|-Head|-TotalCount= -Last|-Tail= -Encoding= -Delimiter= -ReadCount= -Raw -Wait -Force]
    each: read
    input: read
  Import-Csv Import-Clixml Format-Hex Get-FileHash:
    {options: [*common, -LiteralPath|-Path=read -Encoding= -Delimiter= -Algorithm=], first: read, input: read}
  Select-String:
    aliases: sls
    options: [*common, -LiteralPath|-Path=read -Pattern= -Context= -Include= -Exclude= -Encoding= -SimpleMatch -CaseSensitive]
    first: text
    each: read
    input: read+exists
    when: [{any: -Pattern, first: read}]
  Set-Content:
    aliases: sc
    options: &content [*common, -LiteralPath|-Path=write -Value= -Encoding= -NoNewline -Force -WhatIf]
    first: write
    when: &named [{any: -Path, first: text}, {any: -WhatIf, dry: true}]
  Add-Content: {aliases: ac, options: *content, first: write, when: *named}
  Clear-Content: {aliases: clc, options: *content, each: write, input: write, when: *named}
  Out-File Export-Csv Export-Clixml:
    options: [*common, -LiteralPath|-Path|-FilePath=write -InputObject= -Encoding= -Width= -Delimiter= -Append -Force]
    first: write
    when: [{any: -FilePath, first: text}]
  Tee-Object: {aliases: tee, options: [*common, -LiteralPath|-Path|-FilePath=write -Variable= -Append], first: write, prints: input}
  New-Item:
    aliases: ni mkdir md
    options: [*common, -Path=write -Name=write -Type|-ItemType= -Target|-Value= -Force -WhatIf]
    first: write
    when: [{any: -Name, recast: {-Path: into, -Name: write+into}, first: into}, {any: -WhatIf, dry: true}]
  Remove-Item:
    aliases: rm del ri erase rd rmdir
    # On Linux and macOS, PowerShell leaves "rm -rf" to the system's rm.
    options: [*common, -LiteralPath|-Path=delete -Filter= -Include= -Exclude= -rf|-fr|-r|-Recurse -Force -Confirm -WhatIf]
    each: delete
    input: delete
    when: [{any: -Recurse, add: tree}, {any: -Filter -Include -Exclude, add: partial}, {any: -WhatIf, dry: true}]
  Copy-Item:
    aliases: cp copy cpi
    options: [*common, -LiteralPath|-Path=read+source -Destination=dest -Filter= -Include= -Exclude= -Recurse -Force -WhatIf]
    first: read+source dest
    input: read
    default: .
    when: [{any: -Path, first: dest}, {any: -Recurse, add: tree}, {any: -WhatIf, dry: true}]
  Move-Item:
    aliases: mv move mi
    options: [*common, -LiteralPath|-Path=read+delete+moved+tree+source -Destination=dest -Filter= -Include= -Exclude= -Force -WhatIf]
    first: read+delete+moved+tree+source dest
    input: read+delete+moved+tree
    default: .
    when: [{any: -Path, first: dest}, {any: -WhatIf, dry: true}]
  Rename-Item:
    aliases: ren rni
    options: [*common, -LiteralPath|-Path=read+delete+moved+tree+source -NewName=dest+link -Force -WhatIf]
    first: read+delete+moved+tree+source dest+link
    input: read+delete+moved+tree
    when: [{any: -Path, first: dest+link}, {any: -WhatIf, dry: true}]
  Compress-Archive: {options: [*common, -LiteralPath|-Path=read+tree -DestinationPath=write -Force], first: read+tree write, when: [{any: -Path, first: write}]}
  Expand-Archive:
    options: [*common, -LiteralPath|-Path=read -DestinationPath=into -Force]
    first: read into
    also: write+tree+into=.
    when: [{any: -Path, first: into}]
  Invoke-Sqlcmd: {options: -Query= -InputFile=read}
  Remove-AzResourceGroup Format-Volume Clear-Disk Stop-Computer Restart-Computer Set-ExecutionPolicy: {}

  Invoke-WebRequest:
    aliases: iwr
    options: &web [*common, -Uri=fetch -OutFile=write -InFile=read -Method= -Headers= -Body= -ContentType= -UserAgent= -TimeoutSec= -Proxy= -UseBasicParsing]
    first: fetch
  Invoke-RestMethod: {aliases: irm, options: *web, first: fetch}
  Start-BitsTransfer: {options: -Source=fetch -Destination=write, first: fetch write}
  Invoke-Expression: {aliases: iex, grammar: eval, options: -Command=shell, input: shell}
  Start-Process:
    aliases: start saps
    grammar: start-process
    options: [*common, -FilePath=source -Args|-ArgumentList=contents -WorkingDirectory=cd -Verb= -WindowStyle= -Wait -NoNewWindow -PassThru,
      -RedirectStandardOutput=write -RedirectStandardError=write -RedirectStandardInput=read]
    first: source
    each: contents
    when: [{any: -FilePath, first: contents}]
  Add-Type: {options: -TypeDefinition=code -MemberDefinition=code -AssemblyName= -Path=, first: code}

cmd:
  cd: {aliases: chdir, is: builtin, grammar: cd, options: /d}
  pushd: {is: builtin, grammar: pushd}
  popd: {is: builtin, grammar: popd}
  set: {is: builtin, grammar: export}
  setlocal endlocal cls title pause exit ver chcp: {is: builtin}
  echo: {is: plain, prints: words}
  dir where tasklist: {}
  call: {is: wrapper plain, grammar: same-shell, each: command}
  start: {is: ordered, grammar: start-process, options: /b /wait /min /d=cd, each: contents}
  type more: {each: read}
  find findstr: {first: text, each: read, options: "/s /i /n /c=?", when: [{any: /c, first: read}]}
  del: {aliases: erase, options: /s /q /f /p /a, each: delete, when: [{any: /s, add: tree+partial}]}
  rmdir: {aliases: rd, options: /s /q, each: delete, when: [{any: /s, add: tree}]}
  mkdir: {aliases: md, each: write+folder}
  copy: {options: /y /b, each: read+source, last: dest, default: .}
  move: {options: /y, each: read+delete+moved+tree+source, last: dest, default: .}
  rename: {aliases: ren, first: read+delete+moved+tree+source dest+link}
  mklink: {options: /d /h /j, first: write, each: text, when: [{any: /h, each: read}]}

programs:
  xcopy robocopy:
    is: slash
    options: /mir /purge /move /mov /s /e
    first: read+tree+source dest+text
    when: [{any: /mir /purge, first: read+tree+source dest+text+delete}, {any: /move /mov, add: delete+moved}]
  findstr: {is: slash, first: text, each: read, options: "/s /i /n /c=?", when: [{any: /c, first: read}]}
  pwsh:
    # The .NET methods that can reach a file, the network or another program.
    risky: (?i)^\[(system\.)?(io\.(file|directory|stream|compression)|net\.|diagnostics\.|reflection\.|scriptblock|powershell|activator|microsoft\.)|\.(delete|moveto|copyto|create|write|read|open|append|download|upload|invoke|start\b|kill|run\b|exec|save|load|[$'"(])

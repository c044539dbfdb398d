# Prints the commands and redirections that PowerShell's parser finds in each script of a JSON array. It runs none of them.
using namespace System.Management.Automation.Language
param([string] $Path)

function Words($node) {
    if ($node -is [ArrayLiteralAst]) { $node.Elements | ForEach-Object { Words $_ } }
    elseif ($node -is [StringConstantExpressionAst]) { $node.Value }
    elseif ($node -is [ConstantExpressionAst]) { $node.Extent.Text }
    elseif ($node -is [CommandParameterAst] -and -not $node.Argument) { '-' + $node.ParameterName }
    elseif ($node -is [CommandParameterAst]) {
        $values = @(Words $node.Argument)
        if ($values[0] -ne '?') { $values[0] = '-' + $node.ParameterName + ':' + $values[0] }
        $values
    }
    else { '?' }
}

$results = foreach ($script in Get-Content -Raw $Path | ConvertFrom-Json) {
    $errors = $null
    $tree = [Parser]::ParseInput($script, [ref] $null, [ref] $errors)
    $found = foreach ($node in $tree.FindAll({ $args[0] -is [CommandAst] -or $args[0] -is [FileRedirectionAst] }, $true)) {
        if ($node -is [CommandAst]) { @($node.CommandElements | ForEach-Object { Words $_ }) -join ' | ' }
        else { '> ' + (@(Words $node.Location) -join ' | ') }
    }
    @{ valid = $errors.Count -eq 0; found = @($found) }
}
ConvertTo-Json -InputObject @($results) -Depth 3 -Compress -EscapeHandling EscapeNonAscii

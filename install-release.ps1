#Requires -Version 5.1

<#
.SYNOPSIS
Install a release of clai, in an environment of its own.
.PARAMETER Repository
OWNER/NAME on GitHub, or a URL or folder that holds checksums.txt. Also CLAI_REPOSITORY.
CLAI_GITHUB_URL names a GitHub server other than https://github.com.
.PARAMETER Version
A tag such as v1.2.3; the default is the latest. Also CLAI_VERSION.
.PARAMETER BinDir
Where the command goes; the default is %LOCALAPPDATA%\Programs\clai\bin. Also CLAI_BIN_DIR.
.PARAMETER Python
Python 3.11 or newer; the default is one from PATH. Also CLAI_PYTHON.
.PARAMETER Uninstall
Remove clai, but not your settings or history.
#>
[CmdletBinding(PositionalBinding = $false)]
param(
    [string]$Repository = $env:CLAI_REPOSITORY,
    [string]$Version = $env:CLAI_VERSION,
    [string]$BinDir = $env:CLAI_BIN_DIR,
    [string]$Python = $env:CLAI_PYTHON,
    [switch]$Uninstall,
    [switch]$Help
)

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$OnWindows = [Environment]::OSVersion.Platform -eq 'Win32NT'
$Exe, $Scripts = if ($OnWindows) { '.exe', 'Scripts' } else { '', 'bin' }

function Get-FullPath($Path) {
    $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path) -replace '(?<=[^:\\/])[\\/]+$'
}

function Get-Script($Environment, $Name) { [IO.Path]::Combine($Environment, $Scripts, "$Name$Exe") }

function Get-Sha256($Path) { (Get-FileHash -LiteralPath $Path -Algorithm SHA256).Hash }

function Find-Program($Name) {
    if (Test-Path -LiteralPath $Name -PathType Leaf) { if ($Name -match '[\\/]') { return Get-FullPath $Name } }
    Get-Command $Name -CommandType Application -ErrorAction Ignore | Select-Object -First 1 -ExpandProperty Source
}

function Invoke-Program($Program, $Arguments, $Failure) {
    # Windows PowerShell can take any line on stderr for an error, so the exit status decides.
    $ErrorActionPreference = 'Continue'
    $global:LASTEXITCODE = 1
    & $Program @Arguments
    if ($LASTEXITCODE -ne 0) { throw $Failure }
}

function Get-Environments {
    if (Test-Path -LiteralPath $Library) { (Get-ChildItem -LiteralPath $Library -Directory -Filter 'env-*').FullName }
}

# The command is a copy of one environment's launcher, because links need privileges on Windows.
function Get-CurrentEnvironment {
    if (-not [IO.File]::Exists($Command)) { return }
    Get-Environments | Where-Object {
        $_ -and [IO.File]::Exists((Get-Script $_ clai)) -and (Get-Sha256 (Get-Script $_ clai)) -eq (Get-Sha256 $Command)
    } | Select-Object -First 1
}

function Remove-Folder($Path) {
    if (-not $Path -or -not (Test-Path -LiteralPath $Path)) { return }
    try { Remove-Item -LiteralPath $Path -Recurse -Force }
    catch { Write-Warning "Could not remove $Path. Delete it once no clai is running." }
}

function Remove-EmptyLibrary {
    if ((Test-Path -LiteralPath $Library) -and -not (Get-ChildItem -LiteralPath $Library -Force)) { Remove-Folder $Library }
}

function Find-Release {
    if (-not $Repository) { throw 'Say where the release is, with -Repository: OWNER/NAME, a URL or a folder.' }
    $github = if ($env:CLAI_GITHUB_URL) { $env:CLAI_GITHUB_URL.TrimEnd('/') } else { 'https://github.com' }
    $name = $Repository -replace "^$([regex]::Escape($github))/" -replace '(\.git)?/?$'
    if ($Repository -notmatch '^https?://' -and (Test-Path -LiteralPath $Repository -PathType Container)) {
        return Get-FullPath $Repository
    }
    if ($name -match '^[a-z0-9][\w-]*/[\w.-]+$') {
        if ($Version -eq 'latest') { return "$github/$name/releases/latest/download" }
        return "$github/$name/releases/download/v$Version"
    }
    if ($Repository -match '^https?://') { return $Repository.TrimEnd('/') }
    throw "$Repository is not a folder, a URL or OWNER/NAME."
}

function Find-Python {
    $ErrorActionPreference = 'Continue'
    $candidates = @(if ($Python) { $Python } else { 'python3', 'python', 'py' + (14..11 | ForEach-Object { "python3.$_" }) })
    $tooOld = $null
    foreach ($candidate in $candidates) {
        $program = Find-Program $candidate
        if (-not $program -or "$(& $program --version 2>&1)" -notmatch '^Python (\d+\.\d+)\S*') { continue }
        if ([version]$Matches[1] -ge [version]'3.11') { return $program }
        if (-not $tooOld) { $tooOld = "$candidate is $($Matches[0])" }
    }
    if (-not $Python -and (Find-Program uv)) { return '>=3.11' } # uv finds or fetches one.
    $reason = if ($tooOld) { $tooOld } else { "$($candidates[0]) was not found" }
    throw "clai needs Python 3.11 or newer, but $reason. Install one, or name it with -Python."
}

function Get-Asset($Location, $Name) {
    try {
        if ($Location -match '^https?://') { Invoke-WebRequest "$Location/$Name" -OutFile $Name -UseBasicParsing -TimeoutSec 60 }
        else { Copy-Item -LiteralPath (Join-Path $Location $Name) -Destination $Name }
    } catch {
        throw "Could not get $Location/$Name. $($_.Exception.Message)"
    }
}

# Downloads into the current folder, and returns the version.
function Get-Release($Location) {
    Get-Asset $Location checksums.txt
    $sums = @{}
    foreach ($line in Get-Content -LiteralPath checksums.txt -Encoding UTF8) {
        if ($line -match '^\s*([0-9a-f]{64})\s+\*?(\S+)\s*$') { $sums[$Matches[2]] = $Matches[1] }
    }
    $pattern = '^clai_shell-([0-9a-z.+]+)-py3-none-any\.whl$'
    $listed = @(@($sums.Keys) -match $pattern -replace $pattern, '$1' | Sort-Object)
    if (-not $listed) { throw "$Location/checksums.txt lists no wheel of clai." }
    if ($Version -eq 'latest' -and $listed.Count -gt 1) { throw "$Location holds $listed. Choose one with -Version." }
    $chosen = if ($Version -eq 'latest') { $listed[0] } else { $Version }
    if ($chosen -notin $listed) { throw "$Location holds $listed, not $chosen." }
    Write-Host "Installing clai $chosen from $Location"
    foreach ($name in "clai_shell-$chosen-py3-none-any.whl", 'constraints.txt') {
        if (-not $sums[$name]) { throw "checksums.txt does not list $name." }
        Get-Asset $Location $name
        if ((Get-Sha256 $name) -ne $sums[$name]) { throw "$name does not match its checksum: it is damaged or was changed." }
    }
    $chosen
}

function New-Environment($Environment, $Interpreter, $Wheel) {
    $install = 'pip', 'install', '--quiet', '--constraint', 'constraints.txt', "./$Wheel"
    $failure = "Could not install $Wheel."
    if ($uv = Find-Program uv) {
        Invoke-Program $uv ('venv', '--quiet', '--no-project', '--python', $Interpreter, $Environment) `
            "uv could not make an environment with Python $Interpreter."
        Invoke-Program $uv ($install + '--compile-bytecode', '--python', $Environment) $failure
    } else {
        Invoke-Program $Interpreter ('-I', '-m', 'venv', $Environment) "$Interpreter could not make an environment."
        Invoke-Program (Get-Script $Environment python) (@('-m') + $install) $failure
    }
}

# Windows lets a running program be renamed but not overwritten, so the old command moves aside first.
function Switch-Command($Environment) {
    $former = Get-CurrentEnvironment
    $aside = if ($former) { Join-Path $former "replaced$Exe" } elseif (Test-Path -LiteralPath $Command) { $Previous }
    $incoming = Join-Path $Environment "incoming$Exe"
    Copy-Item -LiteralPath (Get-Script $Environment clai) -Destination $incoming
    $null = [IO.Directory]::CreateDirectory($BinDir)
    if ($aside -eq $Previous -and (Test-Path -LiteralPath $Previous)) {
        $number = 0
        do { $older = Join-Path $BinDir "clai.previous.$((++$number))$Exe" } while (Test-Path -LiteralPath $older)
        [IO.File]::Move($Previous, $older)
    }
    if ($aside) { [IO.File]::Move($Command, $aside) }
    try { [IO.File]::Move($incoming, $Command) }
    finally { if ($aside -and -not (Test-Path -LiteralPath $Command)) { [IO.File]::Move($aside, $Command) } }
    if ($aside -eq $Previous) { Write-Host "Kept the clai that was there as $Previous" }
    Remove-Folder $former
}

function Write-Advice {
    $active = Find-Program clai
    if ($BinDir -notin ($env:PATH -split [IO.Path]::PathSeparator -replace '[\\/]$')) { Write-Host "Add $BinDir to PATH." }
    elseif ($active -ne $Command) { Write-Host "$active comes earlier on PATH. Remove it, or put $BinDir first." }
    if ($OnWindows -and -not (Find-Program git)) { Write-Host 'clai runs commands with Bash: install Git for Windows.' }
    Write-Host 'Next: clai setup'
}

function Install-Release {
    $location = Find-Release
    $interpreter = Find-Python
    $id = [guid]::NewGuid().ToString('N').Substring(0, 8)
    $scratch = [IO.Directory]::CreateDirectory((Join-Path ([IO.Path]::GetTempPath()) "clai-install.$id")).FullName
    $environment = $null
    $pythonPath, $env:PYTHONPATH = $env:PYTHONPATH, $null
    Push-Location -LiteralPath $scratch
    try {
        $chosen = Get-Release $location
        $environment = Join-Path $Library "env-$chosen-$id"
        New-Environment $environment $interpreter "clai_shell-$chosen-py3-none-any.whl"
        $reported = "$(Invoke-Program (Get-Script $environment clai) @('--version') 'The new clai does not start.')"
        if ($reported -ne "clai version $chosen") { throw "The new clai reports `"$reported`", not version $chosen." }
        Switch-Command $environment
    } finally {
        Pop-Location
        $env:PYTHONPATH = $pythonPath
        Remove-Folder $scratch
        if ("$(Get-CurrentEnvironment)" -notlike "*-$id") { Remove-Folder $environment }
        Remove-EmptyLibrary
    }
    Write-Host "Installed clai $chosen as $Command"
    Write-Advice
}

function Uninstall-Release {
    if (-not (Get-Environments)) { throw "This installer has put no clai in $BinDir." }
    if (Get-CurrentEnvironment) {
        [IO.File]::Delete($Command)
        if (Test-Path -LiteralPath $Previous) {
            [IO.File]::Move($Previous, $Command)
            Write-Host "Put the earlier clai back as $Command"
        }
    } elseif (Test-Path -LiteralPath $Command) {
        Write-Host "Kept $Command, which came from elsewhere."
    }
    Get-Environments | ForEach-Object { Remove-Folder $_ }
    Remove-EmptyLibrary
    Write-Host 'Uninstalled clai. Your settings, history and shell profile are unchanged.'
}

# One statement does all the work, so a cut copy of this file does nothing.
try {
    if ($Help) { return Get-Help $PSCommandPath -Detailed }
    $Version = if ($Version) { $Version -replace '^v' } else { 'latest' }
    if ($Version -notmatch '^[0-9a-z.+]+$') { throw 'A version looks like v1.2.3.' }
    if (-not $BinDir -and -not $env:LOCALAPPDATA) { throw 'Say where the command goes, with -BinDir.' }
    if (-not $BinDir) { $BinDir = [IO.Path]::Combine($env:LOCALAPPDATA, 'Programs', 'clai', 'bin') }
    $BinDir = Get-FullPath $BinDir
    $Library = Join-Path $BinDir '.clai-shell'
    if ([IO.Path]::GetFileName($BinDir) -eq 'bin') {
        $Library = [IO.Path]::Combine([IO.Path]::GetDirectoryName($BinDir), 'lib', 'clai-shell')
    }
    $Command = Join-Path $BinDir "clai$Exe"
    $Previous = Join-Path $BinDir "clai.previous$Exe"
    if ([IO.File]::Exists($BinDir)) { throw "$BinDir is not a folder. Choose another -BinDir." }
    if ([IO.Directory]::Exists($Command)) { throw "$Command is a folder. Move it, or choose another -BinDir." }
    if ($Uninstall) { Uninstall-Release } else { Install-Release }
} catch {
    [Console]::Error.WriteLine("install-release: $($_.Exception.Message)")
    exit 1
}

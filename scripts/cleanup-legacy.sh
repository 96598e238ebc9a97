#!/bin/sh
# Removes the files of CLAI's last Bash release that nobody has changed. Their hashes are in legacy.sha256.
set -eu

usage() {
    cat <<'END'
Usage: cleanup-legacy.sh [--apply] [--clai-path FILE]

Lists the unchanged files of CLAI's Bash version, and the files that it would keep.

  --apply           remove the unchanged files, and a folder that this leaves empty
  --clai-path FILE  the new clai command, if it is not the one in PATH

  CLAI_LEGACY_INSTALL_DIR  where clai.sh is; /usr/local/lib/clai if not set
  CLAI_LEGACY_TOOLS_DIR    where the Bash plugins are; ~/.clai_tools if not set
END
}

say() { printf '%s\n' "$*"; }

# STATUS LINE...
stop() {
    code=$1
    shift
    printf '%s\n' "$@" >&2
    exit "$code"
}

refuse() { stop 1 "Nothing was removed: $1" "$2"; }

check_command() {
    clai=${named:-$in_path}
    advice='Install clai first, or give its command with --clai-path FILE.'
    [ -n "$clai" ] || refuse 'there is no clai in PATH.' "$advice"
    [ -f "$clai" ] || refuse "$clai is not a file." "$advice"
    # The Go version reports its version in the same words, and the Bash one must not be started. So read it first.
    grep -qF 'clai.__main__' -- "$clai" || refuse "$clai is not the command of this clai." "$advice"
    case $("$clai" --version </dev/null) in
        'clai version '*) ;;
        *) refuse "$clai --version does not work." 'Install clai again.' ;;
    esac
    # A launcher may be a link to the old script, or a script that starts it.
    # shellcheck disable=SC3013 # Every sh in use has -ef.
    if [ "$in_path" -ef "$install_dir/clai.sh" ] || grep -qsF -- "$install_dir/clai.sh" "$in_path"; then
        refuse "$in_path, the clai in PATH, still runs $install_dir/clai.sh." "Replace it with a link to $clai."
    fi
}

is_stock() {
    [ -f "$1" ] && [ ! -L "$1" ] && [ -r "$1" ] || return 1
    digest=$({ sha256sum 2>/dev/null || shasum -a 256; } <"$1") || stop 1 'This needs sha256sum or shasum.'
    while read -r hash name; do
        [ "$hash $name" != "${digest%% *} ${1##*/}" ] || return 0
    done <"$hashes"
    return 1
}

# COMMAND PATH
remove() {
    if [ -z "$apply" ]; then
        say "Would remove $2"
    elif "$1" -- "$2" </dev/null; then
        say "Removed $2"
    else
        say "Could not remove $2. If it is root's, use: sudo $1" >&2
        status=1
        return 1
    fi
}

clean() {
    if [ -L "$1" ]; then
        say "Keeping $1 (a link)"
        return
    fi
    [ ! -d "$1" ] || [ -r "$1" ] || stop 1 "Cannot read $1."
    stock='' left=''
    for file in "$1"/* "$1"/.[!.]* "$1"/..?*; do
        if is_stock "$file"; then
            stock=yes found=yes
            remove rm "$file" || left=yes
        elif [ -e "$file" ] || [ -L "$file" ]; then
            left=yes
            say "Keeping $file (changed, or not part of the Bash version)"
        fi
    done
    [ -z "$stock" ] || [ -n "$left" ] || remove rmdir "$1" || true
}

apply='' named='' found='' status=0
while [ $# -gt 0 ]; do
    case $1 in
        --apply) apply=yes ;;
        --clai-path)
            [ -n "${2:-}" ] || stop 2 '--clai-path needs a file.'
            case $2 in */*) named=$2 ;; *) named=./$2 ;; esac
            shift
            ;;
        -h | --help) usage && exit ;;
        *) stop 2 "There is no option $1." 'See cleanup-legacy.sh --help.' ;;
    esac
    shift
done

hashes=$(dirname -- "$0")/legacy.sha256
install_dir=${CLAI_LEGACY_INSTALL_DIR:-/usr/local/lib/clai}
install_dir=${install_dir%/}
tools_dir=${CLAI_LEGACY_TOOLS_DIR:-$HOME/.clai_tools}
in_path=$(command -v clai || true)

[ -r "$hashes" ] || refuse "$hashes is missing." "Run this script from a checkout of clai."
check_command
clean "$install_dir"
clean "${tools_dir%/}"
say 'Your settings, history and tools.d are in use, and stay.'
if [ -z "$found" ]; then
    say 'There is nothing to remove.'
elif [ -z "$apply" ]; then
    say 'This was a dry run. Add --apply to remove them.'
fi
exit "$status"

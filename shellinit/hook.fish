# Hands each finished line to hermes-sh, from the keys that would execute it.

function __hermes_send
    test -p $__hermes_dir/ask; and builtin printf '%s\0' (count $argv) $argv >>$__hermes_dir/ask
end

function __hermes_describe --no-scope-shadowing
    if test $argv[1] = variable
        if set -qx $argv[2]
            __hermes_send answer -x $$argv[2]
        else if set -q $argv[2]
            __hermes_send answer - $$argv[2]
        else
            __hermes_send answer ''
        end
        return
    end
    set -l __hermes_function
    # Fish's own functions, such as its ls and cd, are judged by their names.
    if functions -q -- $argv[2]; and not string match -q -r -- "^(embedded:|\Q$__fish_data_dir\E/)" (functions --details -- $argv[2])
        set __hermes_function (functions --no-details -- $argv[2] | string collect)
    end
    set -l __hermes_abbr
    if abbr --query -- $argv[2]
        for __hermes_entry in (abbr --show)
            echo $__hermes_entry | read --tokenize --array __hermes_words
            if set -l __hermes_at (contains --index -- -- $__hermes_words); and test "$__hermes_words[(math $__hermes_at + 1)]" = $argv[2]
                set __hermes_abbr alias "$__hermes_words[(math $__hermes_at + 2)..]"
            end
        end
    end
    __hermes_send answer "$__hermes_abbr[1]" "$__hermes_abbr[2]" "$__hermes_function"
end

function __hermes_ask --no-scope-shadowing
    set -g __hermes_count (math $__hermes_count + 1)
    if __hermes_send line $__hermes_count $PWD '' whole $argv[1]
        while begin
                read -zg __hermes_for; and read -zg __hermes_verb; and read -zg __hermes_text; and read -zg __hermes_code
            end <$__hermes_dir/reply
            test "$__hermes_for" = $__hermes_count; or continue
            contains -- $__hermes_verb command variable; or return
            __hermes_describe $__hermes_verb $__hermes_text
        end
    end
    set -g __hermes_verb stop
    set -g __hermes_code 'return 126'
    set -g __hermes_text 'hermes-sh: blocked: this shell has lost its guard; leave it with Ctrl-D'\n
end

# The arguments are what the key was bound to.
function __hermes_enter --no-scope-shadowing
    set -g __hermes_text ''
    if commandline --is-valid
        __hermes_ask (commandline | string collect)
        set -g __hermes_judged
        if test $__hermes_verb = run
            eval $__hermes_code
        else
            set -g __hermes_typed (commandline | string replace -ra '[[:cntrl:]]' '?')
            set -g __hermes_whole (commandline | string collect)
            commandline --replace ' __hermes_instead'
        end
    end
    for __hermes_action in $argv
        if contains -- $__hermes_action execute expand-abbr repaint repaint-mode
            commandline -f $__hermes_action
        else
            eval $__hermes_action
        end
    end
end

function __hermes_instead
    set -l prompt (fish_prompt)
    builtin printf '\e[A\r\e[K%s%s\n%s' "$prompt[-1]" "$__hermes_typed" $__hermes_text >&2
    __hermes_remember
    eval $__hermes_code
end

# Has the history hold the line that was typed, in place of the one that ran.
function __hermes_remember
    builtin history delete --exact --case-sensitive -- ' __hermes_instead'
    set -l name fish
    set -q fish_history; and set name $fish_history
    if test -z "$name"; or test -n "$fish_private_mode"; or string match -q ' *' -- $__hermes_whole
        return
    end
    if not string match -q '3.*' -- $version
        builtin history append -- $__hermes_whole
        return
    end
    # Fish 3 cannot be told of an entry, but reads the file again.
    builtin history save
    set -l escaped (string replace --all \\ \\\\ -- $__hermes_whole | string join '\\n')
    builtin printf '- cmd: %s\n  when: %s\n' $escaped (command date +%s) >>$__fish_user_data_dir/{$name}_history
    # It does so only once in each second.
    for try in (seq 11)
        builtin history merge
        test "$history[1]" = $__hermes_whole; and break
        command sleep 0.1
    end
end

function __hermes_preexec --on-event fish_preexec
    if not set -q __hermes_judged
        echo 'hermes-sh: warning: this line is not governed: a key binding ran it without the hook' >&2
    else if test $__hermes_verb = run
        builtin printf %s $__hermes_text >&2
    end
    set -e __hermes_judged
    set -g __hermes_typed_last $argv[1]
end

function __hermes_bind --on-variable fish_key_bindings
    # Presets come first, so that a binding of the user's wins as it did.
    for binding in (string match -r -e -- ' (\\\\[rn]|enter|ctrl-[jm]) |execute' (bind --preset) (bind --user) | string match -v -- '*-M paste*')
        set -l parts (string match -r -- '^bind (?:--preset |--user )?((?:-[Mm] \S+ |-k )*\S+) (.*)$' $binding); or continue
        if not string match -q '*__hermes_enter*' -- $parts[3]
            set parts[3] (string escape -- "__hermes_enter $parts[3]")
        end
        eval bind $parts[2..3]
    end
end

function __hermes_prompt --on-event fish_prompt
    set -l __hermes_ended $status
    eval $__hermes_undo
    set -g __hermes_undo
    if not set -q __hermes_bound; or string match -q -r 'bind|source|eval' -- "$__hermes_typed_last"; or not bind --user \r 2>/dev/null | string match -q '*__hermes_enter*'
        __hermes_bind
        set -g __hermes_bound
    end
    builtin printf %s "$__hermes_reminder" >&2
    __hermes_send prompt $PWD $__hermes_ended
end

set -g __hermes_count 0

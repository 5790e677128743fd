#!/bin/sh
# Ends a command's descendants once standard input closes: when the runner is done, or dead.
# A descendant is in the command's process group, or has left it but still has the mark in its environment.
trap '' HUP INT TERM PIPE
read -r mark || exit 0
read -r group && read -r _

living() {
    if [ -r /proc/self/environ ]; then
        # shellcheck disable=SC2013 # Paths under /proc have no spaces.
        for file in $(LC_ALL=C grep -lsaE -e "$mark=" -e "^[0-9]+ \(.*\) [^ZX] [0-9]+ ${group:-none} " \
            /proc/[0-9]*/environ /proc/[0-9]*/stat); do
            file=${file#/proc/}
            echo "${file%/*}"
        done
    else
        ps -axEww -o pid= -o pgid= -o stat= -o command= |
            awk -v mark="$mark" -v group="${group:-none}" '$3 !~ /^Z/ && ($2 == group || index($0, mark "=")) { print $1 }'
    fi
}

# Signals each process once, since many take a second TERM as an order to skip their cleanup.
signal() {
    signalled=' '
    for pid in $pids; do
        case $signalled in *" $pid "*) continue ;; esac
        signalled="$signalled$pid "
        kill -s "$1" "$pid"
    done
}

pids=$(living)
signal TERM
# About two seconds to clean up, then KILL until none is left.
for pause in 0.002 0.01 0.04 0.15 0.3 0.5 0.5 0.5 kill 0.01 kill 0.1 kill 1 kill 1; do
    [ -n "$pids" ] || break
    if [ "$pause" = kill ]; then
        kill -s KILL -- "-$group"
        signal KILL
    else
        sleep "$pause"
        pids=$(living)
    fi
done
# A process that forked just as the list was made is not on it.
kill -s KILL -- "-$group"

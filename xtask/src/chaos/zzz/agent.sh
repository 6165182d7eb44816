# An agent that goes through twelve kinds of turn. It lists each piece of work in $OUT/pieces once
# that is in the work tree, and from then on zzz must not lose it.
prompt=$(wc -c)
echo >> "$OUT/turns"
turn=$(($(wc -l < "$OUT/turns")))

# zzz, the keeper's parent, now only waits, so its figures are comparable from turn to turn.
read -r _ _ _ zzz _ < "/proc/$PPID/stat"
if read -r stat < "/proc/$zzz/stat"; then
    set -- "/proc/$zzz"/fd/*
    echo "$ZZZ_ITER $# $prompt $stat" >> "$OUT/samples"
fi

work() {
    mkdir -p work && echo "piece $turn." > "work/$((turn % 30))" &&
        echo "piece $turn." >> "$OUT/pieces"
}

if [ -e "$OUT/enough" ]; then
    rm -f broken
    work && echo 'DONE: enough'
    exit
fi

case $(((turn + FIRST_TURN) % 12)) in
0) work && echo 'feat: a plain step' ;;
1) work; echo 'BLOCKED: stuck' ;;
2) work; git add -A; git commit -qm own; echo 'feat: a commit of its own' ;;
3) work; echo 'out of order' >&2; exit 1 ;;
4) work; setsid sleep 600 & sleep 600 & echo 'feat: leave processes' ;;
5) work; touch broken; echo 'feat: break the check for good' ;;
6) echo 'nothing to repair' ;;
7) work; head -c 100000 /dev/urandom ;;
8) echo 'nothing to do' ;;
9) work; : > .gitignore; git add -A; git commit -qm all; echo 'BLOCKED: committed the secret' ;;
10) work; git checkout -q --detach; touch broken; echo 'feat: break the check' ;;
11) work; rm -f broken; head -c 100000 /dev/urandom ;;
esac

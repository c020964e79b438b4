#!/usr/bin/env bash
# Tests and measures gemmbench on a real GPU. See --help, and docs/gpu-check.md.
set -uo pipefail

usage() {
    cat <<'END'
Usage: scripts/gpu-check.sh [--build DIR] [--out DIR] [--archive FILE] [--only STEP,...]
                            [--budget SECONDS] [--small]
       scripts/gpu-check.sh [--build DIR] --bundle DIR

Runs the benchmarks on this machine's GPU, beside PyTorch where that is installed, and the
black-box tests, for up to 8 minutes and with no network. The most telling steps come first, and
their time is set aside for them. A step that fails does not stop the others.

  --build DIR       the folder that holds gemmbench (default: build, or the bundle that this is in)
  --out DIR         a new or empty folder for logs and results (default: gpu-check-HOST-TIME)
  --archive FILE    also keep them all in this new .tar.gz, which is rewritten after each step
  --only STEPS      of: devices overview check search-bf16 peers-bf16 check-standard burn
                    rotate scaled batch peers-batch memtest memtest-speed copy kernel timer
                    shard collective gemm disk remote tests search-fp8 peers
  --budget SECONDS  for the whole run (default: 465); a longer one also gives each step longer
  --small           tiny sizes, to try the script out; the figures mean nothing
  --bundle DIR      run nothing: fill a new or empty folder with the build, its libraries and this
                    script, for a machine that lacks them; there, run DIR/scripts/gpu-check.sh

Exit code: 0 if every step passed, 1 if any failed, 2 for bad usage, 4 if none failed but the budget
ended before some were done, 128+N if signal N stopped the run.
END
}

# Each row gives a step, the seconds that it needs on eight GPUs to give a result, and the seconds
# after which it counts as hung. The time that a main step needs is reserved until its turn comes.
# An extra step gets only what is left.
# The search comes before the long loads heat the GPU, and light steps follow them.
all_steps=()
declare -A need ceiling is_main
while read -r name least most kind; do
    all_steps+=("$name")
    need[$name]=$least ceiling[$name]=$most
    [[ $kind == extra ]] || is_main[$name]=yes
done <<'END'
devices         15   45  main
overview        20   45  main
check           25   70  main
search-bf16     70   90  main
peers-bf16      60  120  main
check-standard 140  200  main
burn            35   60  main
rotate          30   60  main
scaled          10   45  extra
batch           10   45  extra
peers-batch     40   90  extra
memtest         10   45  extra
memtest-speed   15   60  extra
copy            10   45  extra
kernel           5   45  extra
timer            5   45  extra
shard           10   45  extra
collective      15   60  extra
gemm            25   60  extra
disk            15   45  extra
remote          10   45  extra
tests           30  130  extra
search-fp8      70   90  extra
peers           40  330  extra
END

readonly default_budget=465
readonly skipped=77 # a step's exit code when the machine lacks what it needs
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build out='' archive='' bundle='' small='' budget=$default_budget
steps=("${all_steps[@]}")
[[ ! -x $root/bin/gemmbench ]] || build=$root/bin # in a bundle
declare -A outcome seconds # of each step
running=''                 # the process of the command under way
signal=0                   # the one that stopped the run

refuse() {
    echo "gpu-check: $*" >&2
    exit 2
}

parse_arguments() {
    while (($#)); do
        case $1 in
        --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
        -h | --help) usage && exit 0 ;;
        --small) small=yes && shift && continue ;;
        --build | --out | --archive | --bundle | --only | --budget)
            [[ -n ${2-} ]] || refuse "$1 needs a value"
            ;;
        *) refuse "unknown option $1; see --help" ;;
        esac
        case $1 in
        --build) build=$2 ;;
        --out) out=$2 ;;
        --archive) archive=$2 ;;
        --bundle) bundle=$2 ;;
        --budget) budget=$2 ;;
        --only) IFS=, read -ra steps <<<"$2" ;;
        esac
        shift 2
    done
    local step seen=' '
    for step in "${steps[@]}"; do
        [[ $step != *' '* && " ${all_steps[*]} " == *" $step "* ]] ||
            refuse "no step is named '$step'; there are: ${all_steps[*]}"
        [[ $seen != *" $step "* ]] || refuse "--only names '$step' twice"
        seen+="$step "
    done
    [[ $budget =~ ^[1-9][0-9]{0,6}$ ]] || refuse "--budget takes whole seconds, not '$budget'"
    [[ ! -e $archive ]] || refuse "$archive exists already"
    if [[ $archive ]]; then
        archive=$(realpath -m -- "$archive")
        [[ -d ${archive%/*}/ || ${archive%/*} == "$(realpath -m -- "${out:-.}")" ]] ||
            refuse "there is no folder ${archive%/*} for the archive"
    fi
    [[ -x $build/gemmbench ]] || refuse "no gemmbench in $build; build it, or give --build"
    build=$(realpath -- "$build")
}

# Prints the full path of a folder that it has made or found empty.
fresh_folder() {
    mkdir -p -- "$1" || refuse "cannot make $1"
    [[ -z $(ls -A -- "$1") ]] || refuse "$1 is not empty"
    realpath -- "$1"
}

make_bundle() {
    mkdir -p "$bundle"/{bin,scripts,bench,docs} &&
        cp "$build/gemmbench" "$bundle/bin/" &&
        "$root/scripts/bundle-libraries.sh" "$bundle" libucp.so.0 &&
        cp "$root/scripts/gpu-check.sh" "$bundle/scripts/" &&
        cp "$root"/bench/{gpu_peers,memtest_kernel,operands,turns}.py "$bundle/bench/" &&
        cp "$root/docs/result.schema.json" "$bundle/docs/" &&
        (cd "$root" && find tests -name '*.py' -exec cp --parents -t "$bundle" {} +) &&
        echo "The bundle takes $(du -sm "$bundle" | cut -f1) MiB. On the GPU's machine, run" \
            "scripts/gpu-check.sh in a copy of $bundle"
}

now() {
    date +%s
}

# Prints a time limit, which grows in proportion to a budget that is longer than the default.
stretched() {
    echo $((budget > default_budget ? $1 * budget / default_budget : $1))
}

print_summary() {
    local step
    for step in "${steps[@]}"; do
        summary_line "$step"
    done
    if [[ $small ]] || grep -qs '"Simulated ' ./*.json; then
        echo "Tiny sizes or a simulated GPU: these figures are not measurements."
    fi
}

summary_line() {
    printf '%-14s %4d s  %s\n' "$1" "${seconds[$1]-0}" "${outcome[$1]-not run}"
}

# Writes the summary and the archive as they would stand if the run ended now. Each replaces the
# one before in a single step, so that even SIGKILL leaves both whole.
publish() {
    print_summary >summary.part && mv -f summary.part summary.txt || return
    [[ $archive ]] || return 0
    local file files=()
    for file in summary.txt *.log *.json; do
        [[ ! -e $file ]] || files+=("./${out##*/}/$file")
    done
    tar -czf "$archive.part" -C "$out/.." "${files[@]}"
    # tar gives 1 for a log that grew while it was read, which does no harm.
    (($? <= 1)) && mv -f "$archive.part" "$archive"
}

stop() {
    signal=$1
    [[ -z $running ]] || kill -TERM "$running" 2>/dev/null
}

# Runs a command for what is left of the step's time, and sets `timed_out` if that was too little.
# It runs in the background so that a signal is handled at once, and in a process group of its own
# so that nothing that it started stays behind to load the GPU during the next step.
bounded() {
    local left=$((step_end - $(now))) code
    ((signal == 0)) || return 1
    ((left > 0)) || { timed_out=yes && return 124; }
    echo "\$ $*"
    setsid timeout --foreground --kill-after="$kill_seconds" "$left" "$@" &
    running=$!
    ((signal)) && stop "$signal"
    ((signal)) || wait "$running"
    code=$?
    if ((signal)); then
        trap '' INT TERM HUP
        publish # whoever sent the signal may not wait for the command to save its results
        wait "$running" 2>/dev/null
        code=1
    fi
    kill -KILL -- "-$running" 2>/dev/null
    running=''
    ((code == 124 || (code == 137 && $(now) >= step_end))) && timed_out=yes
    return "$code"
}

# measure NAME ARGUMENT...: the table goes to the step's log, and the results to NAME.json.
measure() {
    bounded "$build/gemmbench" "${@:2}" --save "$1.json"
}

# Picks the full-size value, or the one for --small.
sized() {
    if [[ $small ]]; then echo "$2"; else echo "$1"; fi
}

# Whether cuda:0 is known to be older than a compute capability, given as 89 for 8.9.
older_than() {
    local listing
    bounded "$build/gemmbench" gemm -b cuda:0 --dry-run --output json >listing.part
    listing=$(<listing.part)
    rm listing.part
    [[ $listing =~ \"compute_capability\":\ *\"([0-9]+)\.([0-9]) ]] &&
        ((BASH_REMATCH[1] * 10 + BASH_REMATCH[2] < $1))
}

step_devices() {
    measure devices devices -b gpu
}

step_tests() {
    GEMMBENCH_BUILD=$build bounded python3 -B "$root/tests/run_gpu_tests.py" ${small:+--small}
}

step_overview() {
    measure overview -b gpu ${small:+--size 128}
}

step_gemm() {
    local types=f16,f32,f64 code=0
    older_than 80 || types+=,bf16,tf32,i8
    older_than 89 || types+=,fp8
    measure gemm gemm -b cuda:0 --size "$(sized 8192 128)" --dtype "$types" --min-time-ms 200 ||
        code=$?
    measure gemm-small gemm -b cuda:0 --size "$(sized 128,512 32)" --min-time-ms 100 || code=$?
    return "$code"
}

# The second shape pads the tiles of both operands' scales.
step_scaled() {
    older_than 100 && echo "cuda:0 has no mxfp8 or nvfp4" && return "$skipped"
    local code=0 scaled=(gemm -b cuda:0 --dtype "mxfp8,nvfp4" --min-time-ms "$(sized 200 10)")
    measure scaled "${scaled[@]}" --size "$(sized 8192 128)" || code=$?
    measure scaled-ragged "${scaled[@]}" -m 130 -n 264 -k 288 || code=$?
    measure scaled-batch "${scaled[@]}" --size "$(sized 1024 128)" --batch 4 || code=$?
    return "$code"
}

# i8 is left out, because cuBLAS 13.1.0 may refuse a batch of it.
step_batch() {
    local types=f16,f32
    older_than 80 || types+=,bf16
    older_than 89 || types+=,fp8
    measure batch gemm -b cuda:0 --size "$(sized 64,512 32)" --batch 64 --dtype "$types" \
        --min-time-ms "$(sized 100 10)"
}

# The best published rates were measured in the layout nt.
step_search-bf16() {
    older_than 80 && echo "cuda:0 has no bf16" && return "$skipped"
    measure search-bf16 gemm -b cuda:0 --search "$(sized 60s 2s)" --dtype bf16 --layout nt
}

step_search-fp8() {
    older_than 89 && echo "cuda:0 has no fp8" && return "$skipped"
    measure search-fp8 gemm -b cuda:0 --search "$(sized 60s 2s)" --dtype fp8 --fast-accum on
}

# compare_with_pytorch NAME ARGUMENT...
compare_with_pytorch() {
    bounded python3 -B "$root/bench/gpu_peers.py" --binary "$build/gemmbench" --save "$1.json" \
        "${@:2}" ${small:+--sizes 128 --member-size 32 --bytes 65536 --pairs 1}
}

step_peers-bf16() {
    older_than 80 && echo "cuda:0 has no bf16" && return "$skipped"
    compare_with_pytorch peers-bf16 --gemm-only --dtypes bf16 --sizes 8192 --batch 1 --pairs 4
}

step_peers-batch() {
    older_than 80 && echo "cuda:0 has no bf16" && return "$skipped"
    compare_with_pytorch peers-batch --gemm-only --dtypes bf16 --sizes --pairs 4
}

step_peers() {
    compare_with_pytorch peers --batch 1
}

step_copy() {
    measure copy copy -b gpu --bytes "$(sized 256MiB 64KiB)" --min-time-ms 50
}

step_kernel() {
    measure kernel kernel -b cuda:0 --bytes "$(sized 256MiB 64KiB)" --min-time-ms 50
}

step_timer() {
    measure timer timer -b cuda:0 --min-time-ms 100
}

step_shard() {
    measure shard shard -b gpu --size "$(sized 8192 128)" --min-time-ms 200
}

step_collective() {
    measure collective collective -b gpu --op allreduce,allgather,reducescatter,alltoall,sendrecv \
        --bytes "$(sized 8,1MiB,512MiB 8,64KiB)" --min-time-ms 50
}

# Many machines lack cuFile or io_uring, so exit code 4 from those two does not fail the step.
step_disk() {
    local io code=0
    local disk=(disk -b cuda:0 --dir . --iterations "$(sized 10 2)")
    [[ $small ]] && disk+=(--num-layers 2 --inner-dim 64)
    measure disk "${disk[@]}" || code=$?
    for io in gds uring; do
        measure "disk-$io" "${disk[@]}" --io "$io" || (($? == 4)) || code=1
    done
    return "$code"
}

step_remote() {
    local address='' code=0 server
    timeout --foreground --kill-after="$kill_seconds" $((step_end - $(now) + 1)) \
        "$build/gemmbench" serve --listen 127.0.0.1:0 --once >serve.log 2>&1 &
    server=$!
    while [[ -z $address ]] && ((signal == 0)) && kill -0 "$server" 2>/dev/null; do
        sleep 0.1
        address=$(grep -om1 '127\.0\.0\.1:[1-9][0-9]*' serve.log | head -n 1)
    done
    [[ $address ]] && measure remote remote "$address" -b cuda:0 --mode h2h,h2d,d2h,d2d \
        --block-size "$(sized 4MiB 16KiB)" --bytes "$(sized 64MiB 64KiB)" --min-time-ms 100 ||
        code=1
    ((code == 0)) || kill "$server" 2>/dev/null
    wait "$server" || code=1
    cat serve.log
    return "$code"
}

step_check() {
    measure check check -b gpu --level quick ${small:+--size 128}
}

step_check-standard() {
    measure check-standard check -b gpu --level standard ${small:+--size 128 --min-time-ms 20}
}

# The first 10 s of a burn do not count towards its sustained rate.
step_burn() {
    measure burn burn -b gpu --duration "$(sized 20s 1s)" ${small:+--size 128 --fill 1%}
}

step_memtest() {
    measure memtest memtest -b gpu --duration "$(sized 4s 1ms)" ${small:+--bytes 1MiB}
}

step_rotate() {
    measure rotate burn -b gpu --rotate --pulse "$(sized 1s 50ms)" --duration "$(sized 14s 1s)" \
        ${small:+--size 128 --fill 1%}
}

step_memtest-speed() {
    bounded python3 -B "$root/bench/memtest_kernel.py" --binary "$build/gemmbench" \
        --device cuda:0 --rounds "$(sized 3 1)" --mib "$(sized 4096 2)"
}

# Prints the seconds that are set aside for the main steps among those named.
reserve_for() {
    local step reserve=0
    for step; do
        [[ -z ${is_main[$step]-} ]] || reserve=$((reserve + ${need[$step]} + kill_seconds))
    done
    echo "$reserve"
}

# run_step STEP LATER_STEP...: sets its outcome. If the budget cannot hold all the main steps, the
# earlier ones still get what they need.
run_step() {
    local step=$1 started limit most code timed_out=''
    started=$(now)
    local left=$((run_end - started - kill_seconds)) needed=${need[$1]}
    most=$(stretched "${ceiling[$step]}")
    limit=$((left - $(reserve_for "${@:2}")))
    [[ ${is_main[$step]-} ]] && ((limit < needed && needed <= left)) && limit=$needed
    ((limit <= most)) || limit=$most
    if ((limit < needed)); then
        outcome[$step]="not run: the budget had too little left"
        return
    fi
    outcome[$step]="cut short: the run was stopped"
    publish
    step_end=$((started + limit))
    "step_$step" >"$step.log" 2>&1 </dev/null
    code=$?
    seconds[$step]=$(($(now) - started))
    if ((signal)); then
        return
    elif [[ $timed_out ]] && ((limit < most)); then
        outcome[$step]="cut short: the budget left it $limit s"
    elif [[ $timed_out ]]; then
        outcome[$step]="FAILED: out of time"
    elif ((code == 0)); then
        outcome[$step]=passed
    elif ((code == skipped)); then
        outcome[$step]="skipped: $(tail -n 1 "$step.log")"
    else
        outcome[$step]="FAILED: see $step.log"
    fi
}

# Names the steps that did not pass, and gives the exit code.
conclude() {
    local step failed=() unfinished=()
    for step in "${steps[@]}"; do
        case ${outcome[$step]-} in
        passed | skipped*) ;;
        FAILED*) failed+=("$step") ;;
        *) unfinished+=("$step") ;;
        esac
    done
    tail -n +$((${#steps[@]} + 1)) summary.txt
    echo "Logs and results are in $out${archive:+ and $archive}"
    if ((${#unfinished[@]})); then
        echo "gpu-check: not done; run them with --only $(IFS=, && echo "${unfinished[*]}")" >&2
    fi
    ((${#failed[@]} == 0)) || echo "gpu-check: failed: ${failed[*]}" >&2
    return $((signal ? 128 + signal : ${#failed[@]} ? 1 : ${#unfinished[@]} ? 4 : 0))
}

run_steps() {
    local i step
    run_end=$(($(now) + budget))
    # A command that is told to stop gets this long to save its results before it is killed.
    kill_seconds=$(stretched 5)
    trap 'stop 1' HUP
    trap 'stop 2' INT
    trap 'stop 15' TERM
    publish || ((signal)) || refuse "cannot write ${archive:-$out/summary.txt}"
    for ((i = 0; i < ${#steps[@]} && signal == 0; i++)); do
        step=${steps[i]}
        run_step "${steps[@]:i}"
        publish
        summary_line "$step"
        [[ $step != devices || ${outcome[$step]} != FAILED* ]] || tail -n 3 devices.log
    done
    trap '' INT TERM HUP
    publish || { echo "gpu-check: cannot write ${archive:-$out/summary.txt}" >&2 && return 1; }
    conclude
}

parse_arguments "$@"
if [[ $bundle ]]; then
    bundle=$(fresh_folder "$bundle") || exit
    make_bundle || { echo "gpu-check: could not make the bundle" >&2 && exit 1; }
    exit
fi
out=$(fresh_folder "${out:-gpu-check-$(uname -n)-$(date -u +%Y%m%dT%H%M%SZ)}") || exit
cd "$out" && run_steps

/* Holds the numbers by which results and devices are judged, each with its source. A number without
 * a source is this project's own estimate. The figures of single GPU models are in
 * device/model_table.c, and the margin by which a rate may pass its peak is in record/result.c. */
#pragma once

/* ---- A rate against its model's figure ---- */

/* A rate warns or fails under these shares of its model's figure. Other people's runs differ a
 * little from ours, and healthy GPUs differ from one another: the slowest of 232 B200s was 4% under
 * their median (mghpcc/aicr-benchmarks), and the H100s in NVIDIA's own tables span 66% to 81% of
 * the peak (ai-dynamo/aiconfigurator). */
#define MODEL_WARN_SHARE 0.85
#define MODEL_FAIL_SHARE 0.75
/* A figure that rests on few measurements fails a rate only under this share. */
#define WEAK_FAIL_SHARE 0.50

/* A healthy device reaches these shares of its peak, unless the table of models gives its own. They
 * lie under the measurements that the table cites: 75% to 97% in f32 from Volta to Hopper, 62% to
 * 79% on the smaller SMs, and 73% to 91% for memory. Azure's AI-benchmarking-guide has 81% and 83%
 * for PCIe. A CPU's share depends on its BLAS and on other processes, so its bounds are wider. */
#define F32_SHARE 0.75
#define F32_SHARE_OF_SMALL_SMS 0.55
#define MEMORY_SHARE 0.70
#define PCIE_SHARE 0.80
#define CPU_SHARE 0.80
#define CPU_WARN_SHARE 0.625
#define CPU_FAIL_SHARE 0.25
/* A CPU's failing rate is scaled by the share of its cores' time that the threads got, but by no
 * less than this. */
#define CPU_LEAST_BUSY_SHARE 0.4

/* A board of four has no NVSwitch (NVIDIA's post "Introducing NVIDIA HGX A100"), so each GPU's
 * links are divided among three others, and one pair gets a third of the rate. A quarter of the
 * model's figure leaves a margin under that. The same share is allowed over NVLink-C2C, for which
 * only one measurement was found. */
#define ANY_WIRING_SHARE 0.25
/* The slowest healthy all-reduce that was found is that of eight L40S over PCIe: 1.4 GB/s at 512
 * MiB (ai-dynamo/aiconfigurator). That is over 4% of the 31.5 GB/s that their links could give a
 * copy. An all-reduce warns at half of that share, and fails at a quarter. It must be large enough
 * to last a millisecond at that rate, or it would show only latency. */
#define ALL_REDUCE_SHARE_OF_PEER 0.04
#define ALL_REDUCE_SHARE_TO_WARN 0.5
#define ALL_REDUCE_SHARE_TO_FAIL 0.25
#define SHORTEST_ALL_REDUCE_SECONDS 1e-3
/* A copy of this size is expected to reach the link's full rate. */
#define FULL_RATE_COPY_BYTES (256 << 20)

/* A card's own power cap may hold it down to this share of its rated clock in f32. Cards built for
 * a low power are capped all the time. */
#define CAPPED_CLOCK_SHARE 0.7
#define CAPPED_CLOCK_SHARE_AT_LOW_POWER 0.35

/* One SM, or one CPU thread, needs a square of the output with this side to be kept busy. */
#define GPU_TILE 128.0
#define CPU_TILE 512

/* The next four limits say what is too small to judge. An iteration must last this long at the peak
 * rate, or its launch would show in the result. */
#define SHORTEST_SECONDS 1e-4
#define SHORTEST_TENSOR_SECONDS 5e-5
/* With a shorter side than this, an oblong product is limited by memory. */
#define SHORTEST_SIDE 1024
/* A kernel must move this many times the cache's size to measure the memory. */
#define LEAST_CACHE_MULTIPLE 4

/* ---- A rate against its siblings or a baseline ---- */

/* A rate warns or fails when it is this far under comparable results. These are also the default
 * margins of `compare`. None of 360 healthy data-centre GPUs was 5% under its fleet's median
 * (mghpcc/aicr-benchmarks). */
#define LIKE_WARN_PERCENT 5
#define LIKE_FAIL_PERCENT 10
#define LIKE_WARN_SHARE ((100 - LIKE_WARN_PERCENT) / 100.0)
#define LIKE_FAIL_SHARE ((100 - LIKE_FAIL_PERCENT) / 100.0)
/* GeForce cards, and cards that the slot alone powers, lie further apart: 5% among eight RTX 4090s
 * (xzwgit/gpu-flops-bench), and 6% among three L4s (hari-kancharla/sdcguard). */
#define WARN_SHARE_OF_UNEVEN_CARDS 0.92
#define SLOT_POWER_WATTS 75
/* A bridged pair of A100s is ten times as fast as a pair beyond the bridge
 * (github.com/NVIDIA/nccl-tests/issues/178). So where pairs differ by design, one is suspect only
 * if it is twenty times as slow as the others. */
#define WARN_SHARE_OF_UNLIKE_PAIRS 0.05

/* ---- A burn against its own past ---- */

/* A window whose speed is within this share of the windows before it is steady. This many windows
 * in a row that are not, lasting this long, begin a new stretch. Fewer are a dip, which is worth
 * noting only under DIP_SHARE, and if it lost this much time. The host can delay one GPU's thread
 * for less than that. */
#define STEADY_SHARE 0.9
#define STRETCH_WINDOWS 3
#define STRETCH_SECONDS 1.0
#define DIP_SHARE 0.5
#define DIP_LOST_SECONDS 0.5
/* A GPU's stretch warns or fails under these shares of its fastest one, after allowing for the
 * clock that an ordinary power cap takes. They are the margins of a model's figure. */
#define PAST_WARN_SHARE MODEL_WARN_SHARE
#define PAST_FAIL_SHARE MODEL_FAIL_SHARE
/* A CPU's turbo clock lasts only seconds, and other virtual machines share its cores. */
#define CPU_PAST_WARN_SHARE 0.5
#define CPU_PAST_FAIL_SHARE 0.25
/* A stretch must last this long to fail against siblings or the model, or on a CPU. */
#define LASTING_SECONDS 10.0
/* A long stall of the host can look like a dip, but it stalls every GPU. So this many dips fail a
 * GPU only if a sibling had none. */
#define MOST_DIPS 3
/* A GPU's whole burn fails against its siblings' only if it lost this much time to them. */
#define BEHIND_SECONDS 3.0
/* A GPU warns if it starts its pulses at under this share of its siblings' speed. */
#define RAMP_WARN_SHARE 0.7

/* ---- A rank against the other ranks ---- */

/* A rank warns or fails when its rate is this far under that of the others. */
#define STRAGGLER_WARN_PERCENT 5.0
#define STRAGGLER_FAIL_PERCENT 10.0
/* A product must last this long to be judged, because a shorter one times the launch or the
 * scheduler as much as the device. */
#define STRAGGLER_GPU_WARN_SECONDS 1e-4
#define STRAGGLER_GPU_FAIL_SECONDS 1e-3
#define STRAGGLER_CPU_WARN_SECONDS 0.1
#define STRAGGLER_LEAST_SAMPLES 3
/* A rank is called the straggler only if it computes this much longer than the next, as a share of
 * the whole iteration. */
#define STRAGGLER_LEAD_PERCENT 5.0
/* Slices of K get the same kernel on a GPU if their lengths are multiples of this. */
#define ALIGNED_K 16

/* ---- A scan of the fabric ---- */

/* A pair is slow under this share of the usual pair's rate, or of a baseline's. It lies about half
 * way between a sound link and one that has lost a quarter of its rate, so that noise of a few
 * percent carries neither across it. */
#define SCAN_SLOW_SHARE 0.85
/* The usual rate is one that at least one host in this many reaches. */
#define SCAN_FAST_ONE_IN 3
/* A host or a group is blamed only if this many sound partners have shown the fault. */
#define SCAN_WITNESSES 2
/* Two kinds of pairs differ by more than noise if one is under this share of the other. That is
 * four deviations of 2%, which is more than the 1.5% that the all-reduce of 31 B200 nodes showed
 * (mghpcc/aicr-benchmarks). */
#define SCAN_NOISE_SHARE 0.92
/* A group's uplink stands out if it carries less than this share of what the others do. It lies
 * half way between a sound uplink and one that has lost every other cable. */
#define SCAN_NARROW_SHARE 0.75
/* Without a topology, slow pairs may be a tier of the fabric if they are one in this many. Two
 * racks of equal size put a third of a survey's pairs between them, and this leaves room for
 * chance. */
#define SCAN_TIER_ONE_IN 5
/* Stalls make a few pairs slow once. If this many were, and one pair in this many, they are taken
 * to have held one another up. */
#define SCAN_LEAST_RECOVERED 4
#define SCAN_RECOVERED_ONE_IN 3
/* Until they have been repeated, slow pairs may be such stalls, unless they are one in this many.
 */
#define SCAN_UNCONFIRMED_ONE_IN 5
/* Rails differ by design where GPUs share a card. So a slow rail fails only if no more than one
 * rail in this many is slow, and otherwise warns. */
#define SCAN_ODD_RAIL_ONE_IN 4
/* The usual pair warns or fails under these shares of the card's line rate. NCCL's maintainers
 * expect 96% of it (github.com/NVIDIA/nccl-tests/issues/119), but send and receive reached only 73%
 * on a sound fabric with NCCL's default channels (github.com/NVIDIA/nccl/issues/1272). */
#define LINE_RATE_WARN_SHARE 0.6
#define LINE_RATE_FAIL_SHARE 0.25
/* Without RDMA, one core may limit a card that is faster than this, so the rate only warns. */
#define FASTEST_SOCKET_GBS 1.25
/* A message must last this long at the line rate to be held against it. */
#define LINE_RATE_LEAST_SECONDS 5e-5
/* Ranks on a CPU share its memory with whatever else runs, so their sum only warns, under this
 * share of the other hosts'. */
#define SCAN_CPU_WARN_SHARE 0.5
/* The whole job's all-reduce warns under this share of its pairs' and its hosts' rates, if each
 * rank's part of the message is at least this long. */
#define WHOLE_JOB_WARN_SHARE 0.25
#define WHOLE_JOB_LEAST_PART_BYTES (64 << 10)
/* With parts this long, the job is expected to use all of a host's cards at once. At 8 GiB, 64
 * H100s reached 387 GB/s and 1,440 GB200s 381 GB/s, with parts of 128 and 5.7 MiB, which is several
 * times one card's rate (github.com/coreweave/nccl-tests). No source shows it for shorter parts. */
#define WHOLE_JOB_LONG_PART_BYTES (6 << 20)

/* ---- A fleet's spread ---- */

/* Noise alone is taken to reach this many deviations from the median, or more in a large group. */
#define LEAST_NOISE_DEVIATIONS 3
/* A failure must lie where chance puts a member of one healthy group in five hundred. */
#define FALSE_FAILURE_CHANCE 0.002
/* A spread is estimated from no fewer members than this, and the shape of its tail from no fewer
 * than the second. */
#define LEAST_FOR_A_SPREAD 5
#define LEAST_FOR_A_TAIL 20
/* A slow tail excuses no more than this loss, so that a device that is 20% slow fails. Five HPC
 * clusters varied by 8% on average, and by 22% at most (arxiv.org/abs/2208.11035). The second limit
 * is for one slow result of a device whose other results are sound. */
#define MOST_TAIL_LOSS 0.175
#define MOST_TAIL_LOSS_OF_ONE_CASE 0.25
/* No spread excuses more than this loss. The outliers of those clusters took 1.5 times as long. */
#define MOST_SPREAD_LOSS 0.33
/* A CPU's slowest sample counts as noise down to this share of its median. Under that it is a
 * stall, which does not move a median. */
#define STALL_SHARE 0.5
/* The range of a result's samples is taken to span this many deviations. */
#define DEVIATIONS_IN_A_RANGE 4

/* The medians of two clusters must lie this many times the sum of their deviations apart, plus the
 * second number over the root of their size. The two halves of one bell curve give 1.1. */
#define CLUSTER_GAP 2.0
#define CLUSTER_GAP_FOR_CHANCE 4.0
/* Rates are in different clusters, whatever their deviations, if this share lies empty between
 * them. */
#define CLUSTER_EMPTY_SHARE 0.12
/* Slower members are a cluster if they are one in this many. Fewer are outliers. */
#define SLOW_CLUSTER_ONE_IN 10
/* A faster cluster needs one member in this many to become the reference. If the rest are
 * WIDE_CLUSTER_LOSS under it, the second number is enough. */
#define FAST_CLUSTER_ONE_IN 4
#define FAR_FASTER_CLUSTER_ONE_IN 32
#define WIDE_CLUSTER_LOSS 0.15

/* ---- A fleet's drift ---- */

/* A rerun moved each of eight H200s and eight B200s by under 1% as a rule, and by 2.2% at most
 * (stas00/ml-engineering). So a result is taken to have this deviation until the fleet shows its
 * own, a belief that weighs as much as RERUN_WEIGHT results. Several results must lose LEAST_DRIFT
 * together to warn. */
#define RERUN_DEVIATION 0.005
#define RERUN_WEIGHT 8
#define LEAST_DRIFT 0.02
/* This is the chance that all the results of some device in a healthy fleet seem to have drifted.
 * The second is that of each narrower test, such as of one case or of the newest runs. */
#define FALSE_DRIFT_CHANCE 0.025
#define FALSE_PARTIAL_DRIFT_CHANCE 0.0005

/* ---- The history of a fleet ---- */

/* A node's clock may be this far ahead of ours. It is what Kerberos allows by default (`clockskew`
 * in krb5.conf). */
#define CLOCK_SKEW_SECONDS 300.0
/* This is the start of 2010. A clock that was never set starts in 1970, 1980 or 2000. */
#define EARLIEST_CREDIBLE_DATE 1262304000.0
/* A later run is as hard as an earlier one if it has this share of its time and of its memory. The
 * same command gets a little less of either when the free memory has changed. */
#define AS_HARD_SHARE 0.95
/* A host's newest run is far older than the rest if it is this long before the newest runs of one
 * host in this many. */
#define FAR_OLDER_SECONDS (30 * 86400.0)
#define RECENT_HOSTS_ONE_IN 4

/* ---- One side against another ---- */

/* `versus` leaves a result out of its side's mean if it lies this many robust standard deviations
 * from their median, and also further than LIKE_FAIL_PERCENT. The limit is this project's own. */
#define VERSUS_OUTLIER_DEVIATIONS 5.0
/* A timer counts in ticks, so timings that are all equal do not make a rate exact. No interval is
 * narrower than this share on either side. The limit is this project's own. */
#define VERSUS_LEAST_MARGIN 1e-4
/* Transfers of at least this size, which no cache helps, measure the same bandwidth. It is the
 * usual default size, which only grows with a device's cache. */
#define VERSUS_LARGE_BYTES (256.0 * 1024 * 1024)

/* ---- A device's trend ---- */

/* With two runs, a loss cannot be told from one bad day. */
#define TREND_LEAST_RUNS 3
/* Noise alone may name some device with this probability in all, however many devices and cases
 * there are. */
#define TREND_CHANCE 0.008
/* A smaller loss of rate, or a smaller rise in degrees, is not worth a warning. */
#define TREND_LEAST_LOSS 0.02
#define TREND_LEAST_DEGREES 5.0
/* This noise from run to run is assumed until the runs show their own, and it weighs as much as
 * this many of them. 1% is the spread among healthy B200s (mghpcc/aicr-benchmarks). */
#define TREND_RATE_NOISE 0.01
#define TREND_DEGREES_NOISE 1.5
#define TREND_USUAL_WEIGHT 4.0
/* The noise of like devices weighs no more than this many runs, and is never taken to be less than
 * the next two figures. */
#define TREND_MOST_POOLED_WEIGHT 8.0
#define TREND_LEAST_RATE_NOISE 0.002
#define TREND_LEAST_DEGREES_NOISE 0.5
/* A poor fit looks like noise that wanders, so no more correlation than this is believed. */
#define TREND_MOST_CORRELATION 0.8
/* A run that lies this many deviations beyond its neighbours is one odd day. */
#define TREND_SPIKE_DEVIATIONS 4.0
/* A loss must fit the runs better than one bad day does, by this many deviations. */
#define TREND_CONFIRMING_DEVIATIONS 2.0
/* The latest part of a history is tested by itself if it has this many runs. */
#define TREND_SHORTEST_WINDOW 8
/* Runs count as one if they start within this share of the usual gap, and within this time. */
#define TREND_SITTING_SHARE 0.25
#define TREND_LONGEST_SITTING_SECONDS 43200.0
/* Loads are alike if their power and their duration are within these factors. */
#define TREND_LIKE_POWER 1.1
#define TREND_LIKE_DURATION 2.0
/* This many like devices show what a fleet has in common. A loss is not the fleet's if one device
 * in this many is spared. */
#define TREND_LEAST_FLEET 3
#define TREND_SPARED_ONE_IN 4
/* A counter's growth counts for 90 days. It takes this many corrected errors over several runs, or
 * this many at once. */
#define TREND_RECENT_SECONDS (90 * 86400.0)
#define TREND_LEAST_CORRECTED 10
#define TREND_LEAST_CORRECTED_AT_ONCE 100

/* ---- The cause of a low rate ---- */

/* A clock must fall this far to explain a low rate. */
#define SIGNIFICANT_CLOCK_LOSS_PERCENT 3.0
/* A throttle reason must hold in this share of a case's samples to move its rate. */
#define SIGNIFICANT_THROTTLE_SHARE 0.25
/* A GPU that draws this share of its power limit is at the limit. */
#define AT_POWER_LIMIT_SHARE 0.95
/* A power limit under this share of the factory's has been lowered. */
#define LOWERED_LIMIT_SHARE 0.99
/* Threads that got less than this share of their cores' time were starved. */
#define STARVED_SHARE 0.8

/* ---- A GPU's health ---- */

/* nvml.h says that a GPU also reports a hardware slowdown for a moment as it changes its clock. So
 * a reason must be seen this often to fail a GPU, and a single sample among others is ignored. The
 * two limits are this project's own. */
#define THROTTLE_FAULT_SHARE 0.02
#define THROTTLE_FAULT_SAMPLES 10

/* Azure's node health checks (azure_gpu_ecc.nhc) fail a GPU for 10,000 corrected errors in its
 * SRAM, 20 million in its DRAM, or 512 rows remapped for uncorrectable errors. The first is applied
 * here to all the errors of one run. DCGM fails a GPU at 63 retired pages
 * (DCGM_LIMIT_MAX_RETIRED_PAGES). NVIDIA's policy for returns, as others quote it, allows 8
 * remapped rows in one bank. */
#define MOST_CORRECTED_IN_A_RUN 1e4
#define MOST_CORRECTED 2e7
#define MOST_RETIRED_PAGES 63
#define MOST_REMAPPED_ROWS 512
#define ROWS_OF_ONE_BANK 8

/* A GPU must have this share of its siblings' memory. The margin leaves room for retired pages and
 * the driver's reserve. No source for how far those move the total was found. */
#define SAME_MEMORY_SHARE 0.99

/* DCGM's PCIe test allows 80 replays (max_pcie_replays), and its health watch allows 8 a minute on
 * a Gen3 link and more on faster ones (DcgmHealthWatch.cpp). */
#define REPLAYS_ALLOWED 80.0
#define REPLAYS_ALLOWED_A_MINUTE 8.0

/* Gen6 cards are sold in servers whose CPUs have Gen5 ports: a healthy GB200 shows a card of Gen6
 * and a link of Gen5 (NVIDIA/k8s-test-infra), and a B300 sits under a Gen5 Xeon. */
#define FASTEST_CPU_GENERATION 5
/* A link is slower than another if it carries less than this share of it, so that Gen4 x16 and
 * Gen5 x8 are equals. */
#define SLOWER_LINK_SHARE 0.9

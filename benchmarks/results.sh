#!/usr/bin/env bash
# The runs behind docs/results.md: `benchmarks/results.sh FOLDS OUT [PART...]`, with the data sets loaded.
# FOLDS holds the folds files, and OUT gets a report for each run. Started again, it goes on where it stopped.
set -euo pipefail
folds=$1 out=$2
shift 2
mkdir -p "$out"

published=(--detector csteer --detector dual-emotion --detector emotion-sequence --detector sentiment-bilstm)
frozen=(--detector "bccu fine_tune=false epochs=16 batch_size=32")
phrasing=(--detector "fusion phrasing_layer=9")

run() { # NAME DATASET SPLIT ARGUMENT...
    local name=$1 dataset=$2 split=$3
    shift 3
    rumorscope experiment --dataset "$dataset" --folds "$folds/${dataset/pheme/pheme5}.csv" \
        --fold-column "$split" --report "$out/$dataset-$split-$name.html" "$@"
}

twitter() {
    for dataset in twitter16 twitter15; do
        for split in claim random; do
            run detectors $dataset $split compare "${published[@]}" "${frozen[@]}" --detector bigcn --detector tfidf
        done
    done
    run binary twitter16 claim compare --detector csteer "${binary[@]}"
    run binary twitter16 random compare --detector csteer "${binary[@]}"
    run shuffled twitter16 random shuffled "${published[@]}" "${frozen[@]}" --detector tfidf
}
binary=(--label true=other --label unverified=other --label non-rumor=other)

ced() {
    for split in claim random; do
        run detectors ced $split compare "${published[@]}" --detector tfidf
    done
    run bccu ced claim compare "${frozen[@]}" --detector tfidf --fold 0
    run bccu ced random compare ablation "${frozen[@]}" --detector tfidf --fold 0
}

pheme() {
    for split in event random; do
        run detectors pheme $split compare "${published[@]}" --detector tfidf
    done
    run bccu pheme event compare "${frozen[@]}" --detector tfidf --fold ottawashooting
    run bccu pheme random compare "${frozen[@]}" --detector tfidf --fold 0
}

papers() {
    run papers ced claim "${published[@]}" --fold 0
}

elsewhere() {
    rumorscope experiment transfer --dataset twitter15 --to twitter16 --detector csteer --detector tfidf \
        --report "$out/twitter15-twitter16.html"
    rumorscope experiment transfer --dataset pheme --to ced --detector csteer --detector tfidf \
        --label rumor=rumour --label non-rumor=non-rumour --report "$out/pheme-ced.html"
    rumorscope experiment compare --dataset isot --detector emotion-sequence --report "$out/isot.html"
    rumorscope experiment ablation --dataset fakeddit --detector sentiment-bilstm --fold 0 \
        --report "$out/fakeddit.html"
}

fusion() {
    run fusion pheme event compare --detector fusion "${phrasing[@]}"
    run fusion pheme random compare --detector fusion "${phrasing[@]}"
    run phrasing ced claim compare "${phrasing[@]}"
    run fusion ced claim early --detector fusion
    run fusion ced random compare --detector fusion
}

fusion_ablations() {
    for dataset in twitter16 twitter15; do
        for split in claim random; do
            run fusion $dataset $split compare --detector fusion
            run fusion-no-accounts $dataset $split compare --detector fusion --set without=author,accounts
        done
    done
    run fusion-shuffled twitter16 random shuffled --detector fusion
    run fusion-ablation ced claim ablation --detector fusion --fold 0
    run fusion-ablation pheme event ablation --detector fusion --fold charliehebdo
}

bccu() {
    for dataset in twitter16 twitter15 ced; do
        run fine-tuned $dataset random compare --detector bccu --fold 0
    done
}

(($#)) || set -- twitter ced pheme papers elsewhere fusion fusion_ablations bccu
for part in "$@"; do "$part"; done

/* Classifies samples by the votes of decision trees, whose branches end at different depths. */
//! size 20000 2560000
//! global N
//! local 50
//! out u32 N
//! in f32 N*16
//! in u8 40*2048*4
//! in f32 40*2048
//! int 16
//! int 40
//! int 2048
#define CLASSES 10
typedef struct {
    uchar feature, label, purity, unused;
} node;

kernel void k(global int *labels, global const float *samples, global const node *nodes, global const float *thresholds,
              int features, int trees, int nodes_per_tree) {
    const int id = get_global_id(0);
    global const float *sample = samples + id * features;
    int votes[CLASSES];
    for (int c = 0; c < CLASSES; c++) votes[c] = 0;
    for (int t = 0; t < trees; t++) {
        global const node *tree = nodes + t * nodes_per_tree;
        int at = 1;
        while (2 * at < nodes_per_tree && tree[at].purity < 240) {
            if (sample[tree[at].feature % features] <= thresholds[t * nodes_per_tree + at])
                at = 2 * at;
            else
                at = 2 * at + 1;
        }
        votes[tree[at].label % CLASSES]++;
    }
    int best = 0;
    for (int c = 1; c < CLASSES; c++)
        if (votes[c] > votes[best]) best = c;
    labels[id] = best;
}

/* The edit distance from one word to each word of a dictionary, with a row of the table in a private array. */
//! size 32768 4194304
//! global N
//! out u32 N
//! in u8 N*32 26
//! in u8 N 28
//! in u8 32 26
//! int 14
#define LONGEST 32

kernel void k(global int *distances, global const char *words, global const uchar *extra_letters, constant char *query,
              int query_length) {
    int id = get_global_id(0);
    global const char *word = words + id * LONGEST;
    int length = 4 + extra_letters[id];
    int row[LONGEST + 1];
    for (int j = 0; j <= length; j++) row[j] = j;
    for (int i = 1; i <= query_length; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= length; j++) {
            int above = row[j];
            if (query[i - 1] == word[j - 1])
                row[j] = diagonal;
            else
                row[j] = 1 + min(diagonal, min(above, row[j - 1]));
            diagonal = above;
        }
    }
    distances[id] = row[length];
}

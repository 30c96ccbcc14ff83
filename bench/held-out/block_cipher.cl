/* Encrypts blocks in the manner of AES, through four tables copied to local memory. The tables are random. */
//! size 262144 16777216
//! global N
//! local 256
//! out u32 N*4
//! in u32 N*4
//! in u32 1024
//! in u32 44
//! int 10
#define COLUMN(a, b, c, d) (t0[(a) >> 24] ^ t1[((b) >> 16) & 0xff] ^ t2[((c) >> 8) & 0xff] ^ t3[(d) & 0xff])

kernel void k(global uint4 *cipher, global const uint4 *plain, global const uint *tables, constant uint4 *keys,
              uint rounds) {
    local uint t0[256], t1[256], t2[256], t3[256];
    for (uint i = get_local_id(0); i < 256; i += get_local_size(0)) {
        t0[i] = tables[i];
        t1[i] = tables[256 + i];
        t2[i] = tables[512 + i];
        t3[i] = tables[768 + i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint4 s = plain[get_global_id(0)] ^ keys[0];
    for (uint round = 1; round <= rounds; round++) {
        uint4 mixed;
        mixed.x = COLUMN(s.x, s.y, s.z, s.w);
        mixed.y = COLUMN(s.y, s.z, s.w, s.x);
        mixed.z = COLUMN(s.z, s.w, s.x, s.y);
        mixed.w = COLUMN(s.w, s.x, s.y, s.z);
        s = mixed ^ keys[round];
    }
    cipher[get_global_id(0)] = s;
}

/* A table-driven CRC of each 64-byte message. */
//! size 65536 4194304
//! global N
//! out u32 N
//! in u8 N*64
//! in u32 256
kernel void k(global uint *out, global const uchar *in, constant uint *table) {
    int g = get_global_id(0);
    uint crc = ~0u;
    for (int i = 0; i < 64; i++) crc = table[(crc ^ in[g * 64 + i]) & 255] ^ (crc >> 8);
    out[g] = crc;
}

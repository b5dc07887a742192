// Checks a file's Huffman tables as libjpeg does, and builds the codes for the later stages.
#include "kernels/jpeg/decode_file.cuh"

namespace jpeg_decoder {
namespace {

constexpr uint32_t THREADS = JPEG_MAX_SYMBOLS;

using Shared = ComponentCodes[JPEG_MAX_COMPONENTS];

DEVICE_FN Symbol dc_symbol(uint32_t bits) {
    return bits > JPEG_MAX_DC_BITS ? Symbol::invalid() : Symbol::make(bits, bits, 1);
}

DEVICE_FN Symbol ac_symbol(uint32_t byte) {
    const uint32_t zeros = byte >> 4, bits = byte & 15;
    if (bits > JPEG_MAX_AC_BITS)
        return Symbol::invalid();
    const bool ends_block = bits == 0 && byte != JPEG_SIXTEEN_ZEROS;
    return Symbol::make(bits, bits, ends_block ? uint32_t{JPEG_BLOCK_SIZE} : zeros + 1);
}

DEVICE_FN void fill_quick_table(Code &code) {
    for (uint32_t i = threadIdx.x; i < HEAD_ENTRIES + TAIL_ENTRIES; i += THREADS) {
        const bool in_tail = i >= HEAD_ENTRIES;
        const uint32_t window =
            in_tail ? (i - HEAD_ENTRIES + TAIL_START) << 16 : i << (32 - HEAD_BITS);
        const uint32_t length = jpeg_code_length(&code.ranges, window, 1);
        code.quick[i] = in_tail || length <= HEAD_BITS ? code.symbol_of(window, length).fields : 0;
    }
}

DEVICE_FN bool build_all(const File &file) {
    auto &codes = block_shared<Shared>();
    const jpeg_tables &tables = *file.tables;
    const uint32_t components = file.frame.components;
    bool valid = true;
    if (const uint32_t c = threadIdx.x; c < components)
        valid = jpeg_assign_codes(&codes[c].dc.ranges, &tables.dc[c], true) &&
                jpeg_assign_codes(&codes[c].ac.ranges, &tables.ac[c], false);
    for (uint32_t c = 0; c < components; c++) {
        codes[c].dc.symbols[threadIdx.x] = dc_symbol(tables.dc[c].symbols[threadIdx.x]).fields;
        codes[c].ac.symbols[threadIdx.x] = ac_symbol(tables.ac[c].symbols[threadIdx.x]).fields;
    }
    if (block_any(!valid))
        return false;
    for (uint32_t c = 0; c < components; c++) {
        fill_quick_table(codes[c].dc);
        fill_quick_table(codes[c].ac);
    }
    block_barrier();
    block_copy(file.codes, codes, components);
    return true;
}

// As the first stage, this also gives every file its first verdict.
DEVICE_FN void build_codes(const File &file) {
    const bool valid = file.frame.scan_size == 0 || build_all(file);
    if (threadIdx.x == 0)
        *file.accepted = valid;
}

__host__ DEVICE_FN uint32_t one_tile(const jpeg_frame &) {
    return 1;
}

} // namespace

void queue_codes(const decode_batch &batch, launch_status &status) {
    queue_stage<build_codes, one_tile, THREADS>("jpeg_build_codes", sizeof(Shared), batch, status);
}

} // namespace jpeg_decoder

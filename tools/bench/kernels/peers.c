#include "tools/bench/kernels/peers.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <npp.h>

#include "kernels/ops/geometry/pad.h"
#include "kernels/ops/geometry/warp.h"
#include "kernels/ops/neighbour/smooth.h"
#include "kernels/ops/point/calibrate.h"
#include "tools/bench/checked.h"

enum { MAX_TAPS = 15, SMOOTH_DIVISOR = 35 };

static NppStreamContext npp;
static cublasHandle_t cublas;
static Npp32s *smooth_integers;
static Npp32f *fractions;
static uint8_t *ones; /* a mask, or a table for every 16-bit sample */

static void *upload(const void *data, size_t size) {
    void *copy;
    check_cuda(cudaMalloc(&copy, size));
    check_cuda(cudaMemcpy(copy, data, size, cudaMemcpyHostToDevice));
    return copy;
}

void peers_start(void *stream) {
    struct cudaDeviceProp device;
    check_cuda(cudaGetDeviceProperties(&device, 0));
    npp = (NppStreamContext){.hStream = stream,
                             .nMultiProcessorCount = device.multiProcessorCount,
                             .nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor,
                             .nMaxThreadsPerBlock = device.maxThreadsPerBlock,
                             .nSharedMemPerBlock = device.sharedMemPerBlock,
                             .nCudaDevAttrComputeCapabilityMajor = device.major,
                             .nCudaDevAttrComputeCapabilityMinor = device.minor,
                             .nStreamFlags = cudaStreamNonBlocking};
    require(cublasCreate(&cublas) == CUBLAS_STATUS_SUCCESS &&
                cublasSetStream(cublas, stream) == CUBLAS_STATUS_SUCCESS,
            "cuBLAS did not start");

    Npp32s integers[SMOOTH_SIDE * SMOOTH_SIDE];
    for (int i = 0; i < SMOOTH_SIDE * SMOOTH_SIDE; i++)
        integers[i] = (Npp32s)smooth_tap_weight((struct smooth_weights)SMOOTH_WEIGHTS,
                                                i % SMOOTH_SIDE - SMOOTH_RADIUS,
                                                i / SMOOTH_SIDE - SMOOTH_RADIUS);
    smooth_integers = upload(integers, sizeof integers);
    /* The time does not depend on the values. */
    Npp32f floats[MAX_TAPS * MAX_TAPS];
    for (int i = 0; i < MAX_TAPS * MAX_TAPS; i++)
        floats[i] = (Npp32f)integers[i % (SMOOTH_SIDE * SMOOTH_SIDE)] / SMOOTH_DIVISOR;
    fractions = upload(floats, sizeof floats);
    const size_t table_size = sizeof(uint16_t) << 16;
    check_cuda(cudaMalloc((void **)&ones, table_size));
    check_cuda(cudaMemset(ones, 1, table_size));
}

/* NPP refuses some shapes. */
static bool done(NppStatus status) {
    return status >= NPP_SUCCESS && cudaGetLastError() == cudaSuccess;
}

static NppiSize size_of(struct view view) {
    return (NppiSize){(int)view.width, (int)view.height};
}

static NppiRect all_of(struct view view) {
    return (NppiRect){0, 0, (int)view.width, (int)view.height};
}

static bool is(const struct peer_call *call, int channels, enum sample_type type) {
    return same_layout(call->layout, make_layout(channels, type));
}

#define PIXELS(view) (void *)(view).data, (int)(view).pitch
#define BORDERED(view) PIXELS(view), size_of(view), ORIGIN
#define SQUARE(taps) ((NppiSize){taps, taps}), ((NppiPoint){(taps) / 2, (taps) / 2})
#define FOR_8_BITS(routine, ...)                                                                   \
    (is(call, 1, SAMPLE_U8) ? done(routine##_8u_C1R_Ctx(__VA_ARGS__, npp))                         \
     : is(call, 3, SAMPLE_U8)                                                                      \
         ? done(routine##_8u_C3R_Ctx(__VA_ARGS__, npp))                                            \
         : is(call, 4, SAMPLE_U8) && done(routine##_8u_C4R_Ctx(__VA_ARGS__, npp)))
#define FOR_INTEGERS(routine, ...)                                                                 \
    (is(call, 1, SAMPLE_U16) ? done(routine##_16u_C1R_Ctx(__VA_ARGS__, npp))                       \
                             : FOR_8_BITS(routine, __VA_ARGS__))
#define FOR_ALL(routine, ...)                                                                      \
    (is(call, 1, SAMPLE_F32) ? done(routine##_32f_C1R_Ctx(__VA_ARGS__, npp))                       \
                             : FOR_INTEGERS(routine, __VA_ARGS__))

static const NppiPoint ORIGIN = {0, 0};

static bool gray(const struct peer_call *call, int taps) {
    const struct view in = call->in, out = call->out;
    if (is(call, 4, SAMPLE_U8))
        return done(nppiRGBToGray_8u_AC4C1R_Ctx(PIXELS(in), PIXELS(out), size_of(in), npp));
    return is(call, 3, SAMPLE_U8) &&
           done(nppiRGBToGray_8u_C3C1R_Ctx(PIXELS(in), PIXELS(out), size_of(in), npp));
}

static bool integer_filter(const struct peer_call *call, int taps) {
    return FOR_INTEGERS(nppiFilterBorder, BORDERED(call->in), PIXELS(call->out), size_of(call->out),
                        smooth_integers, SQUARE(taps), SMOOTH_DIVISOR, NPP_BORDER_REPLICATE);
}

static bool float_filter(const struct peer_call *call, int taps) {
    return FOR_INTEGERS(nppiFilterBorder32f, BORDERED(call->in), PIXELS(call->out),
                        size_of(call->out), fractions, SQUARE(taps), NPP_BORDER_REPLICATE);
}

static bool borderless_filter(const struct peer_call *call, int taps) {
    return FOR_INTEGERS(nppiFilter, PIXELS(call->in), PIXELS(call->out), size_of(call->out),
                        smooth_integers, SQUARE(taps), SMOOTH_DIVISOR);
}

static bool after_gray(const struct peer_call *call, int taps,
                       bool (*filter)(const struct peer_call *, int)) {
    struct view between = call->out;
    between.data = call->scratch + MAX_TAPS * between.pitch;
    const struct peer_call first = {.in = call->in, .out = between, .layout = call->layout};
    const struct peer_call second = {
        .in = between, .out = call->out, .layout = make_layout(1, SAMPLE_U8)};
    return is(call, 3, SAMPLE_U8) && gray(&first, 0) && filter(&second, taps);
}

static bool gray_and_integer_filter(const struct peer_call *call, int taps) {
    return after_gray(call, taps, integer_filter);
}

static bool gray_and_float_filter(const struct peer_call *call, int taps) {
    return after_gray(call, taps, float_filter);
}

static bool gray_and_borderless_filter(const struct peer_call *call, int taps) {
    return after_gray(call, taps, borderless_filter);
}

/* NPP's antialiased Lanczos takes one 8-bit plane, so it is timed once for each channel. */
static bool lanczos(const struct peer_call *call, int taps) {
    const struct view in = call->in, out = call->out;
    bool ok = call->layout.type == SAMPLE_U8;
    for (int c = 0; ok && c < call->layout.channels; c++)
        ok = done(nppiResizeSqrPixel_8u_C1R_Advanced_Ctx(
            in.data + c * in.width, size_of(in), (int)in.pitch, all_of(in), PIXELS(out),
            all_of(out), (double)out.width / (double)in.width,
            (double)out.height / (double)in.height, call->scratch, NPPI_INTER_LANCZOS3_ADVANCED,
            npp));
    return ok;
}

static bool resize(const struct peer_call *call, int interpolation) {
    return FOR_INTEGERS(nppiResize, PIXELS(call->in), size_of(call->in), all_of(call->in),
                        PIXELS(call->out), size_of(call->out), all_of(call->out), interpolation);
}

static bool gauss(const struct peer_call *call, int taps) {
    return FOR_INTEGERS(nppiFilterGaussAdvancedBorder, BORDERED(call->in), PIXELS(call->out),
                        size_of(call->out), taps, fractions, NPP_BORDER_REPLICATE);
}

static bool fixed_gauss(const struct peer_call *call, int taps) {
    return FOR_INTEGERS(nppiFilterGaussBorder, BORDERED(call->in), PIXELS(call->out),
                        size_of(call->out), NPP_MASK_SIZE_15_X_15, NPP_BORDER_REPLICATE);
}

static bool unsharp(const struct peer_call *call, int taps) {
    const int radius = taps / 2;
    return FOR_INTEGERS(nppiFilterUnsharpBorder, PIXELS(call->in), ORIGIN, PIXELS(call->out),
                        size_of(call->out), (float)radius, 1, 1, 0, NPP_BORDER_REPLICATE,
                        call->scratch);
}

static bool median(const struct peer_call *call, int taps) {
    return FOR_INTEGERS(nppiFilterMedian, PIXELS(call->in), PIXELS(call->out), size_of(call->out),
                        SQUARE(taps), call->scratch);
}

static bool sobel(const struct peer_call *call, int taps) {
    return is(call, 1, SAMPLE_U8) &&
           done(nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
               BORDERED(call->in), NULL, 0, NULL, 0, (Npp16s *)call->scratch,
               2 * (int)call->out.pitch, NULL, 0, size_of(call->out), NPP_MASK_SIZE_3_X_3,
               nppiNormL2, NPP_BORDER_REPLICATE, npp));
}

static bool invert(const struct peer_call *call, int taps) {
    return FOR_8_BITS(nppiNot, PIXELS(call->in), PIXELS(call->out), size_of(call->out));
}

static bool mirror(const struct peer_call *call, int axis) {
    return FOR_INTEGERS(nppiMirror, PIXELS(call->in), PIXELS(call->out), size_of(call->out),
                        (NppiAxis)axis);
}

static bool transpose(const struct peer_call *call, int taps) {
    return FOR_INTEGERS(nppiTranspose, PIXELS(call->in), PIXELS(call->out), size_of(call->in));
}

static bool widen(const struct peer_call *call, int taps) {
    if (is(call, 1, SAMPLE_U8))
        return done(
            nppiScale_8u16u_C1R_Ctx(PIXELS(call->in), PIXELS(call->out), size_of(call->in), npp));
    return is(call, 3, SAMPLE_U8) &&
           done(nppiScale_8u16u_C3R_Ctx(PIXELS(call->in), PIXELS(call->out), size_of(call->in),
                                        npp));
}

static bool compare(const struct peer_call *call, int taps) {
    return is(call, 1, SAMPLE_U8) &&
           done(nppiCompareC_8u_C1R_Ctx(PIXELS(call->in), UINT8_MAX / 2, PIXELS(call->out),
                                        size_of(call->in), NPP_CMP_GREATER, npp));
}

static bool pad(const struct peer_call *call, int taps) {
    const struct pad_origin *origin = call->op->tables;
    const Npp8u black[MAX_CHANNELS] = {0};
#define PAD(layout, fill)                                                                          \
    done(nppiCopyConstBorder_##layout##R_Ctx(PIXELS(call->in), size_of(call->in),                  \
                                             PIXELS(call->out), size_of(call->out),                \
                                             (int)origin->y, (int)origin->x, fill, npp))
    return is(call, 1, SAMPLE_U8)    ? PAD(8u_C1, 0)
           : is(call, 3, SAMPLE_U8)  ? PAD(8u_C3, black)
           : is(call, 4, SAMPLE_U8)  ? PAD(8u_C4, black)
           : is(call, 1, SAMPLE_U16) ? PAD(16u_C1, 0)
                                     : PAD(32f_C1, 0);
}

/* NPP's warps leave the corners unwritten. */
#define WARP(routine)                                                                              \
    FOR_ALL(routine, (void *)call->in.data, size_of(call->in), (int)call->in.pitch,                \
            all_of(call->in), PIXELS(call->out), all_of(call->out),                                \
            ((const struct homography *)call->op->tables)->m, interpolation)

static bool affine(const struct peer_call *call, int interpolation) {
    return WARP(nppiWarpAffineBack);
}

static bool perspective(const struct peer_call *call, int interpolation) {
    return WARP(nppiWarpPerspectiveBack);
}

static bool erode_3x3(const struct peer_call *call, int taps) {
    return FOR_ALL(nppiErode3x3, PIXELS(call->in), PIXELS(call->out), size_of(call->out));
}

static bool bordered_erode_3x3(const struct peer_call *call, int taps) {
    return FOR_ALL(nppiErode3x3Border, BORDERED(call->in), PIXELS(call->out), size_of(call->out),
                   NPP_BORDER_REPLICATE);
}

static bool erode(const struct peer_call *call, int taps) {
    return FOR_ALL(nppiErode, PIXELS(call->in), PIXELS(call->out), size_of(call->out), ones,
                   SQUARE(taps));
}

static bool minimum(const struct peer_call *call, int taps) {
    return FOR_ALL(nppiFilterMin, PIXELS(call->in), PIXELS(call->out), size_of(call->out),
                   SQUARE(taps));
}

static NppiSize in_samples(const struct peer_call *call) {
    return (NppiSize){(int)call->in.width * call->layout.channels, (int)call->in.height};
}

static bool look_up(const struct peer_call *call, int taps) {
    if (call->layout.type == SAMPLE_U8)
        return done(nppiLUTPalette_8u_C1R_Ctx(PIXELS(call->in), PIXELS(call->out), in_samples(call),
                                              ones, 8, npp));
    return call->layout.type == SAMPLE_U16 &&
           done(nppiLUTPalette_16u_C1R_Ctx(PIXELS(call->in), PIXELS(call->out), in_samples(call),
                                           (Npp16u *)ones, 16, npp));
}

#define FRAME_AND_PIXELS                                                                           \
    call->tables, (int)frame_pitch(call->in.width, call->layout.channels, call->layout.type),      \
        PIXELS(call->in), PIXELS(call->out), in_samples(call)
#define WITH_FRAME(routine)                                                                        \
    done(call->layout.type == SAMPLE_U8    ? routine##_8u_C1RSfs_Ctx(FRAME_AND_PIXELS, 0, npp)     \
         : call->layout.type == SAMPLE_U16 ? routine##_16u_C1RSfs_Ctx(FRAME_AND_PIXELS, 0, npp)    \
                                           : routine##_32f_C1R_Ctx(FRAME_AND_PIXELS, npp))

static bool subtract(const struct peer_call *call, int taps) {
    return WITH_FRAME(nppiSub);
}

static bool divide(const struct peer_call *call, int taps) {
    return WITH_FRAME(nppiDiv);
}

/* A square image times itself stands for an image times a matrix. */
static bool sgemm(const struct peer_call *call, int taps) {
    const int n = (int)call->in.width, stride = (int)(call->in.pitch / (int64_t)sizeof(float));
    const float one = 1, zero = 0, *in = (const float *)call->in.data;
    const bool suits = is(call, 1, SAMPLE_F32) && call->in.width == call->in.height;
    if (suits)
        require(cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, in, stride, in, stride,
                            &zero, (float *)call->out.data, stride) == CUBLAS_STATUS_SUCCESS,
                "SGEMM failed");
    return suits;
}

const struct peer peers[] = {
    {"gray", "RGBToGray", gray, 0},
    {"smooth", "FilterBorder", integer_filter, SMOOTH_SIDE},
    {"smooth", "FilterBorder32f", float_filter, SMOOTH_SIDE},
    {"smooth", "Filter", borderless_filter, SMOOTH_SIDE},
    {"gray,smooth", "RGBToGray+FilterBorder", gray_and_integer_filter, SMOOTH_SIDE},
    {"gray,smooth", "RGBToGray+FilterBorder32f", gray_and_float_filter, SMOOTH_SIDE},
    {"gray,smooth", "RGBToGray+Filter", gray_and_borderless_filter, SMOOTH_SIDE},
    {"resize=27.5%", "LANCZOS3_ADVANCED", lanczos, 0},
    {"resize=27.5%:filter=box", "Resize SUPER", resize, NPPI_INTER_SUPER},
    {"resize=0.5%:filter=box", "Resize SUPER", resize, NPPI_INTER_SUPER},
    {"resize=70%:filter=nearest", "Resize NN", resize, NPPI_INTER_NN},
    {"resize=110%:filter=bicubic", "Resize CUBIC", resize, NPPI_INTER_CUBIC},
    {"blur=1.75", "GaussAdvancedBorder", gauss, MAX_TAPS},
    {"blur=1.75", "GaussBorder", fixed_gauss, MAX_TAPS},
    {"sharpen", "UnsharpBorder", unsharp, 9},
    {"convolve=kernels/emboss.txt", "FilterBorder32f", float_filter, 3},
    {"edges", "GradientVectorSobel", sobel, 0},
    {"median=3", "FilterMedian", median, 3},
    {"median=5", "FilterMedian", median, 5},
    {"median=7", "FilterMedian", median, 7},
    {"invert", "Not", invert, 0},
    {"flip=h", "Mirror", mirror, NPP_VERTICAL_AXIS},
    {"flip=v", "Mirror", mirror, NPP_HORIZONTAL_AXIS},
    {"rotate=180", "Mirror", mirror, NPP_BOTH_AXIS},
    {"rotate=90", "Transpose", transpose, 0},
    {"depth=16", "Scale", widen, 0},
    {"threshold=127", "CompareC", compare, 0},
    {"pad", "CopyConstBorder", pad, 0},
    {"rotate=1.5", "WarpAffine", affine, NPPI_INTER_LINEAR},
    {"rotate=30", "WarpAffine", affine, NPPI_INTER_LINEAR},
    {"rotate=30:filter=nearest", "WarpAffine", affine, NPPI_INTER_NN},
    {"rotate=30:filter=bicubic", "WarpAffine", affine, NPPI_INTER_CUBIC},
    {"warp", "WarpPerspective", perspective, NPPI_INTER_LINEAR},
    {"erode=3", "Erode3x3", erode_3x3, 0},
    {"erode=3", "Erode3x3Border", bordered_erode_3x3, 0},
    {"erode=3", "FilterMin", minimum, 3},
    {"erode=5", "Erode", erode, 5},
    {"erode=5", "FilterMin", minimum, 5},
    {"erode=7", "FilterMin", minimum, 7},
    {"erode=15", "FilterMin", minimum, 15},
    {"levels=10..200", "LUTPalette", look_up, 0},
    {"levels=10..200:gamma=2.2", "LUTPalette", look_up, 0},
    {"subtract", "Sub", subtract, 0},
    {"divide", "Div", divide, 0},
    {"matmul", "SGEMM", sgemm, 0},
    {0},
};

#include "common/segment/codec.hpp"

#include <lz4.h>
#include <lz4hc.h>
#include <pthread.h>
#include <zstd.h>

#include <memory>
#include <new>

namespace cairn::segment {

namespace {

constexpr int zstd_level = 1;
constexpr int lz4_level = 3;

/// Making a context costs more than a block's work, so each thread keeps its own. It is not a thread_local, which
/// would be gone by the time that an engine's global finalizes its backend.
template <auto create, auto destroy> auto* context() {
    using Context = decltype(create());
    static const pthread_key_t key = [] {
        pthread_key_t made{};
        if (::pthread_key_create(&made, [](void* kept) { destroy(static_cast<Context>(kept)); }) != 0)
            throw std::bad_alloc();
        return made;
    }();
    if (void* kept = ::pthread_getspecific(key)) return static_cast<Context>(kept);
    std::unique_ptr<std::remove_pointer_t<Context>, decltype(destroy)> fresh(create(), destroy);
    if (!fresh || ::pthread_setspecific(key, fresh.get()) != 0) throw std::bad_alloc();
    return fresh.release();
}

int int_size(std::span<const char> bytes) {
    return static_cast<int>(bytes.size());
}

} // namespace

std::size_t compress(Codec codec, std::span<const char> plain, std::span<char> into) {
    if (codec == Codec::lz4) {
        auto* stream = context<LZ4_createStreamHC, LZ4_freeStreamHC>();
        LZ4_resetStreamHC_fast(stream, lz4_level);
        return LZ4_compress_HC_continue(stream, plain.data(), into.data(), int_size(plain), int_size(into));
    }
    const std::size_t size = ZSTD_compressCCtx(context<ZSTD_createCCtx, ZSTD_freeCCtx>(), into.data(), into.size(),
                                               plain.data(), plain.size(), zstd_level);
    return ZSTD_isError(size) != 0 ? 0 : size;
}

bool decompress(Codec codec, std::span<const char> packed, std::span<char> into) {
    if (codec == Codec::lz4) {
        return LZ4_decompress_safe(packed.data(), into.data(), int_size(packed), int_size(into)) == int_size(into);
    }
    return ZSTD_decompressDCtx(context<ZSTD_createDCtx, ZSTD_freeDCtx>(), into.data(), into.size(), packed.data(),
                               packed.size()) == into.size();
}

} // namespace cairn::segment

#include "s3/sdk.hpp"

#include "common/threads.hpp"

#include <aws/core/Aws.h>

#include <atomic>

namespace cairn::s3 {

namespace {

std::atomic<int> sdk_users = 0;
std::atomic<bool> is_exiting = false;

void await_users() {
    is_exiting = true;
    // The child of a fork may count users that only its parent has.
    while (sdk_users > 0 && fork_count() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

/// It is never shut down, since the engine or TileDB may be using it too.
void start_sdk() {
    Aws::SDKOptions options;
    // The default starts a thread for each core in each rank, and this client uses none of them.
    options.ioOptions.clientBootstrap_create_fn = [] {
        Aws::Crt::Io::EventLoopGroup loops(1);
        Aws::Crt::Io::DefaultHostResolver resolver(loops, 8, 30);
        return std::make_shared<Aws::Crt::Io::ClientBootstrap>(loops, resolver);
    };
    // Without this, a key or a token with `$`, `,` or `=` in it is signed in one form and sent in another.
    options.httpOptions.compliantRfc3986Encoding = true;
    const SignalsBlocked blocked;
    Aws::InitAPI(options);
    std::atexit(await_users);
}

} // namespace

SdkInUse::SdkInUse() {
    [[maybe_unused]] static const bool started = (start_sdk(), true);
    ++sdk_users;
    is_usable_ = !is_exiting;
}

SdkInUse::~SdkInUse() {
    --sdk_users;
}

} // namespace cairn::s3

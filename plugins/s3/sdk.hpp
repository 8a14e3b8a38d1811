// The life of the AWS SDK in this process.
#pragma once

namespace cairn::s3 {

/// Starts the SDK if need be, and holds off the part of the process's exit that tears it down.
class SdkInUse {
public:
    SdkInUse();
    ~SdkInUse();
    SdkInUse(const SdkInUse&) = delete;
    SdkInUse& operator=(const SdkInUse&) = delete;

    /// False if that has begun already. Then nothing of the SDK may be called, not even a destructor.
    explicit operator bool() const { return is_usable_; }

private:
    bool is_usable_;
};

} // namespace cairn::s3

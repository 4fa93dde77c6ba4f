/* The one function of bcryptprimitives.dll that Rust's standard library calls; see .ci/wine. */
unsigned char SystemFunction036(void *bytes, unsigned long size);

__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long size) {
    return SystemFunction036(bytes, size);
}

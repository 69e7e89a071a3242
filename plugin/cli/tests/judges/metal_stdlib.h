// As much of Metal's library as a kernel needs to copy numbers between buffers. The sizes and
// alignments are those in the Metal Shading Language Specification's chapter on data types.
#include <cstdio>
#include <cstring>
#include <type_traits>
#include <vector>

#define kernel
#define device
#define thread
#define constant const

namespace metal {
using uint = unsigned int;

template <class T, int N> struct components;
template <class T> struct components<T, 2> { T x, y; };
template <class T> struct components<T, 3> { T x, y, z; };
template <class T> struct components<T, 4> { T x, y, z, w; };

// A vector is aligned to its size, and one of three components is as large as one of four. A
// packed one has only the alignment of its components.
template <class T, int N, bool is_packed = false>
struct alignas(is_packed ? sizeof(T) : sizeof(T) * (N == 3 ? 4 : N)) vec : components<T, N> {
    vec() = default;
    vec(T all) { for (int lane = 0; lane < N; lane++) (*this)[lane] = all; }
    template <class... Rest> vec(T first, T second, Rest... rest) : components<T, N>{first, second, T(rest)...} {}
    vec(const vec<T, N, !is_packed>& other) : components<T, N>(other) {}
    T& operator[](int lane) { return (&this->x)[lane]; }
    T operator[](int lane) const { return (&this->x)[lane]; }
};

// A matrix is an array of its columns.
template <int C, int R> struct matrix {
    vec<float, R> columns[C];
    matrix() = default;
    template <class... Rest> matrix(vec<float, R> first, Rest... rest) : columns{first, rest...} {}
    vec<float, R>& operator[](int column) { return columns[column]; }
    const vec<float, R>& operator[](int column) const { return columns[column]; }
};

template <int C, int R> matrix<R, C> transpose(matrix<C, R> given) {
    matrix<R, C> result;
    for (int column = 0; column < C; column++)
        for (int row = 0; row < R; row++) result[row][column] = given[column][row];
    return result;
}

template <class T, int N> vec<T, N> select(vec<T, N> no, vec<T, N> yes, vec<bool, N> is_chosen) {
    for (int lane = 0; lane < N; lane++) if (is_chosen[lane]) no[lane] = yes[lane];
    return no;
}

inline float fma(float a, float b, float c) { return a * b + c; }
template <class T> T clamp(T value, double low, double high) { return value < low ? low : value > high ? high : value; }

#define DECLARE_TYPES(N) \
    using float##N = vec<float, N>; using bool##N = vec<bool, N>; using uint##N = vec<uint, N>; \
    using float##N##x2 = matrix<N, 2>; using float##N##x3 = matrix<N, 3>; using float##N##x4 = matrix<N, 4>;
DECLARE_TYPES(2) DECLARE_TYPES(3) DECLARE_TYPES(4)
using packed_float3 = vec<float, 3, true>;
static_assert(sizeof(float3) == 16 && sizeof(packed_float3) == 12 && sizeof(float3x3) == 48);
}

template <class To, class From> To as_type(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

// Hands a kernel the input for each constant parameter, and the output for the other.
struct Buffers {
    const float* input;
    void* output;
    template <class T> T& of() {
        return *static_cast<T*>(std::is_const_v<T> ? const_cast<float*>(input) : output);
    }
};

template <class... Parameters> void run(void (&main)(Parameters&...), const float* input, int count) {
    std::vector<metal::float4> written(count, -1.0f);
    Buffers buffers{input, written.data()};
    main(buffers.of<Parameters>()...);
    for (int index = 0; index < count; index++) std::printf("%.9g ", written[index / 4][index % 4]);
    std::printf("\n");
}

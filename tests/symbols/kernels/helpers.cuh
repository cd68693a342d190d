#pragma once

template <class Number>
__device__ __forceinline__ Number Square(Number value) {
  return value * value;
}

template <class Number>
__device__ __forceinline__ Number Norm(Number x, Number y) {
  const Number first = Square(x);
  return first + Square(y + 1);
}

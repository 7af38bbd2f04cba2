#pragma once

inline float narrow(double value) { return (float)value; }

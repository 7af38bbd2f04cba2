#pragma once

#define ORBIS_VERSION "0.1.0"

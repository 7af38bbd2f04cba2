#pragma once

#define ORBIS_VERSION "0.3.0"

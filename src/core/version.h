#pragma once

#define ORBIS_VERSION "0.2.0"

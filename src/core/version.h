#pragma once

#define ORBIS_VERSION "0.4.0"

/* For the tests under Wine only. Go takes random bytes from this DLL, which Windows 10 has and Debian 12's
 * Wine lacks. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T length) { return RtlGenRandom(data, (ULONG)length); }

/* An AVR copies constants into its small RAM unless they are declared and read this way. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define MLCC_ROM PROGMEM
#define MLCC_FETCH(target, source) memcpy_P(&(target), &(source), sizeof(target))
#else
#define MLCC_ROM
#define MLCC_FETCH(target, source) ((target) = (source))
#endif

#ifndef PRAXO_VALUE_H
#define PRAXO_VALUE_H
#endif

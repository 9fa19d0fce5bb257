#ifndef PRAXO_STORE_H
#define PRAXO_STORE_H
#endif

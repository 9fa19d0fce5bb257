#ifndef PRAXO_OPS_H
#define PRAXO_OPS_H
#endif

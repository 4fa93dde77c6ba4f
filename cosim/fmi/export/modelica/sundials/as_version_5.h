/* OpenModelica calls SUNDIALS 5. In version 6, each constructor also takes a context. That holds
   only a logger and a profiler, which are not compiled in, so an empty one serves all instances. */
#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunnonlinsol/sunnonlinsol_fixedpoint.h>

#include "sundials_context_impl.h"

static struct _SUNContext empty_context;

#define CVodeCreate(...) CVodeCreate(__VA_ARGS__, &empty_context)
#define N_VMake_Serial(...) N_VMake_Serial(__VA_ARGS__, &empty_context)
#define N_VNew_Serial(...) N_VNew_Serial(__VA_ARGS__, &empty_context)
#define SUNDenseMatrix(...) SUNDenseMatrix(__VA_ARGS__, &empty_context)
#define SUNLinSol_Dense(...) SUNLinSol_Dense(__VA_ARGS__, &empty_context)
#define SUNNonlinSol_FixedPoint(...) SUNNonlinSol_FixedPoint(__VA_ARGS__, &empty_context)

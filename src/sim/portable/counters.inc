// The counters of a job on the device, in both C and OpenCL C.

enum { LISTED_FAILURES = 1000 };

typedef struct Counters {
    uint32_t frame_errors, undetected_errors;
    uint32_t bit_errors[2], bit_error_squares[2]; // the low word first
    uint32_t failures[LISTED_FAILURES];           // places in the job, in no order
} Counters;                                       // the histogram of iterations follows

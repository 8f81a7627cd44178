from grader.marking.sandboxes import use_one_blas_thread

use_one_blas_thread()

sl_device_program(tuning-facts facts.c)
sl_device_run(tuning-facts tuning-facts ENV SEALEVEL_DEVICES=cpu SEALEVEL_TUNE=eager)
sl_device_run(tuning-facts.avx2 tuning-facts ENV SEALEVEL_DEVICES=cpu SEALEVEL_TUNE=eager SEALEVEL_CPU_ISA=avx2)

sl_device_program(tuning-background background.c)
foreach(threads 2 64)
  sl_device_run(tuning-background.${threads} tuning-background
                ENV SEALEVEL_DEVICES=cpu SEALEVEL_LOG=info SEALEVEL_THREADS=${threads})
endforeach()

sl_device_program(tuning-copies copies.c)
sl_device_run(tuning-copies tuning-copies ENV SEALEVEL_DEVICES=cpu SEALEVEL_TUNE=eager)
sl_device_run(tuning-copies.cuda tuning-copies ENV SEALEVEL_DEVICES=cuda SEALEVEL_TUNE=eager)
foreach(shape 4x1 4x1y 2x2 4x4y 1x2z)
  sl_device_run(tuning-copies.${shape}.cuda tuning-copies ENV SEALEVEL_DEVICES=cuda SEALEVEL_TUNE=eager SEALEVEL_GANG=${shape})
endforeach()
sl_device_run(tuning-copies.plain.cuda tuning-copies ENV SEALEVEL_DEVICES=cuda SEALEVEL_TUNE=off SEALEVEL_GANG=2x4)
sl_device_run(tuning-facts.cuda tuning-facts ENV SEALEVEL_DEVICES=cuda SEALEVEL_TUNE=eager)
sl_device_run(tuning-background.cuda tuning-background ENV SEALEVEL_DEVICES=cuda SEALEVEL_LOG=info)

sl_device_program(tuning-small_objects small_objects.c)
foreach(isa avx2 avx512)
  sl_device_run(tuning-small_objects.${isa} tuning-small_objects ENV SEALEVEL_DEVICES=cpu SEALEVEL_TUNE=eager SEALEVEL_CPU_ISA=${isa})
endforeach()

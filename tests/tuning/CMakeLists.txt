sl_device_program(tuning-facts facts.c)
sl_device_run(tuning-facts tuning-facts ENV SEALEVEL_DEVICES=cpu SEALEVEL_TUNE=eager)
sl_device_run(tuning-facts.avx2 tuning-facts ENV SEALEVEL_DEVICES=cpu SEALEVEL_TUNE=eager SEALEVEL_CPU_ISA=avx2)

sl_device_program(tuning-background background.c)
foreach(threads 2 64)
  sl_device_run(tuning-background.${threads} tuning-background
                ENV SEALEVEL_DEVICES=cpu SEALEVEL_LOG=info SEALEVEL_THREADS=${threads})
endforeach()

// The commands of a batch. They are encoded at submission, because their pipelines may not exist
// when they are recorded.
import type { Kernel } from "./kernel-cache.js";

/** A dispatch, or a function that encodes a copy. */
export type Command =
  | {
      kernel: Kernel;
      bindGroup: GPUBindGroup;
      offset: number;
      groupCountX: number;
      groupCountY: number;
    }
  | ((encoder: GPUCommandEncoder) => void);

export function encodeCommands(device: GPUDevice, commands: Command[]): GPUCommandBuffer {
  const encoder = device.createCommandEncoder();
  let pass: GPUComputePassEncoder | undefined;
  for (const command of commands) {
    if (typeof command === "function") {
      pass?.end();
      pass = undefined;
      command(encoder);
    } else if (command.kernel.pipeline) {
      // After a failed compilation the copies still run, so that every readback completes.
      pass ??= encoder.beginComputePass();
      pass.setPipeline(command.kernel.pipeline);
      pass.setBindGroup(0, command.bindGroup, [command.offset]);
      pass.dispatchWorkgroups(command.groupCountX, command.groupCountY);
    }
  }
  pass?.end();
  return encoder.finish();
}
